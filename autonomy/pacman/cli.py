"""`rover laws` and `rover train pacman`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rover_sim import InputError
from rover_sim.cli import common

MAX_MISSIONS = 10_000


def laws(
    file: Annotated[Path | None, Argument(help="A laws file; the shipped one by default.")] = None,
    scenario: Annotated[str, Option(metavar="NAME_OR_FILE", help="The mission to try them on.")] = "nominal",
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a copy to edit.")] = None,
    overwrite: common.Overwrite = False,
    asp: Annotated[bool, Option("--asp", help="Print the answer-set program for one timestamp.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """Check PACMAN's causal laws, and show a plan for each goal."""
    from autonomy.pacman.controller import Pacman
    from autonomy.pacman.domain import plan_in_words
    from autonomy.pacman.translation import translate
    from rover_sim import Mission
    from rover_sim.toolkit import check_new, new_file

    pacman = Pacman(file)
    read = pacman.domain.laws
    if out:
        check_new(out, overwrite)
        with new_file(out) as draft:
            draft.write_bytes(Path(read.source).read_bytes())
        hint = f"Wrote {out}. Check it with `rover laws {out}`, and fly it with `-c pacman,laws={out}`."
        return common.print_json({"out": str(out)}) if as_json else print(hint)
    if asp:
        return common.print_json({"asp": translate(read, 1)}) if as_json else print(translate(read, 1))
    mission, plans = Mission(common.chosen_scenario(scenario, None)), dict[str, list[str]]()
    seen = mission.observe()
    while not mission.done:
        seen = mission.step(pacman.act(seen))
        if (executive := pacman.executives[0]).goal:
            plans.setdefault(executive.goal.name, [step.action for step in executive.plan])
    remembered = pacman.domain.remembered
    if as_json:
        return common.print_json({"valid": True, "plans": plans, "not_sensed": remembered})
    print(f"{read.source}: valid, with {len(read.fluents)} fluents and {len(read.actions)} actions.")
    if remembered:
        print(f"Not sensed, so known only from the laws: {', '.join(remembered)}.")
    rows = [[goal.name, plan_in_words(plans.get(goal.name, ())) or "did not arise"] for goal in read.goals]
    return common.print_table(["Goal", f"Its first plan on {scenario}"], rows)


def train(
    out: common.Out,
    missions: Annotated[int, Option(min=1, max=MAX_MISSIONS, help="How many to fly.")] = 96,
    recipe: Annotated[str, Option(metavar="NAME_OR_FILE", help="What to draw missions from.")] = "recovery",
    laws: Annotated[Path | None, Option(metavar="FILE", help="The shipped laws by default.")] = None,
    weights: Annotated[str, Option(metavar="PATH", help="To go on from; none is untaught.")] = "none",
    feedback: Annotated[
        float, Option(help="The share of choices that the scripted teacher judges; reward trains the rest.")
    ] = 1.0,
    seed: Annotated[int, Option(min=0, max=2**31, help="For all chance in the training.")] = 0,
    as_json: common.AsJson = False,
) -> None:
    """Teach PACMAN on whole missions, by scripted feedback and by reward."""
    from autonomy.pacman.training import SUMMARISED, train

    if not 0 <= feedback <= 1:
        raise InputError(f"--feedback must be from 0 to 1, not {feedback}")
    with common.resumable(out):
        summary = train(out, laws, weights, recipe, missions, feedback, seed)
    if as_json:
        return common.print_json(summary)
    line = "{survived:.0%} survived, {recovered:.0%} recovered, science {science:.1f}".format(**summary)
    print(f"Its last {min(missions, SUMMARISED)} missions: {line}.")
    return print(f"Fly it with `-c pacman,weights={out}{f',laws={laws}' if laws else ''}`.")
