"""`rover train flight-rules`."""

from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common


def train(
    sets: Annotated[list[str], Argument(metavar="SET...", help="Folders from `rover generate`.")],
    out: common.Out,
    rounds: Annotated[int, Option(min=1, max=1000, help="Each tries 24 sets of thresholds.")] = 14,
    seed: Annotated[int, Option(min=0)] = 100,
    as_json: common.AsJson = False,
) -> None:
    """Tune the thresholds of flight-rules to your own scenarios."""
    from autonomy.tuning.search import THRESHOLDS_FILE, merit, tune
    from rover_sim import load_set

    summary = tune([load_set(each) for each in sets], out, rounds, seed)
    if as_json:
        return common.print_json(summary)
    results = {name: summary[name] for name in ("default", "tuned")}
    common.print_results(f"On {summary['held_out']:,} held-out scenarios", results)
    if not summary["thresholds"]:
        print("The search found nothing better than the defaults, so the file keeps them.")
    elif merit(summary["tuned"]) < merit(summary["default"]):
        print("The defaults did better here. Keep them, or tune on more scenarios: 2,000 serve well.")
    return print(f"Fly them with -c flight-rules,thresholds={out / THRESHOLDS_FILE}")
