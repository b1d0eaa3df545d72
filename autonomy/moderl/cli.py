"""`rover train moderl`."""

from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common


def train(
    scenarios: Annotated[str, Argument(metavar="SET", help="A folder from `rover generate`, or a suite.")],
    out: common.Out,
    missions: Annotated[int, Option(min=1, max=2000, help="At most this many of its scenarios.")] = 200,
    steps: Annotated[int, Option(min=1, max=10_000, help="Of Adam, for each of the two gates.")] = 120,
    as_json: common.AsJson = False,
) -> None:
    """Learn what sand looks and feels like, from unlabelled slip."""
    from autonomy.moderl import training
    from rover_sim import load_set

    summary = training.train(load_set(scenarios), out, missions, steps)
    if as_json:
        return common.print_json(summary)
    print(f"Fitted {summary['samples']:,} slip samples from {summary['missions']} missions.")
    print("ELBO for each: {with_cues:.3f} with cues, {slip_only:.3f} without.".format(**summary["elbo"]))
    return print(f"Fly it with -c moderl,weights={out}")
