"""`rover label`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rover_sim import InputError
from rover_sim.cli import common


def label(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="A folder from `rover collect`.")],
    out: Annotated[Path, Option(metavar="FILE", help="The choices. A file from earlier is added to.")],
    pairs: Annotated[int, Option(min=1, max=50_000, help="How many to ask about.")] = 100,
    operator: Annotated[
        str | None, Option(help="Chooses by script, with no window: balanced, cautious, driller, or a file.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: common.AsJson = False,
) -> None:
    """Choose between pairs of flights, for `rover train dt` to learn from."""
    import numpy as np

    from autonomy.preferences.choices import Choice, load_choices, save_choices
    from autonomy.preferences.conduct import conduct_of
    from autonomy.preferences.operators import Operator
    from autonomy.preferences.pairs import draw_pairs
    from rover_sim.toolkit.flights import Dataset

    script = Operator.load(operator) if operator else None
    stored, rng = Dataset(dataset), np.random.default_rng(seed)
    choices = load_choices(out, stored.facts) if out.exists() else []
    earlier, asked = len(choices), {frozenset(each.episodes) for each in choices}
    waiting = [pair for pair in draw_pairs(stored.facts, rng) if frozenset(pair) not in asked][:pairs]
    if not waiting and not choices:
        raise InputError(f"{dataset}: no two flights share a scenario; collect with two controllers or more")
    if script:
        script.check_against({name for each in stored.facts for name in each["instruments"].split(",")})
        needed = sorted({episode for pair in waiting for episode in pair})
        conducts = dict(zip(needed, map(conduct_of, stored.read(needed)), strict=True))
        for pair in waiting:
            preferred = script.choose(conducts[pair[0]], conducts[pair[1]], rng)
            choices.append(Choice.between(stored.facts, pair, preferred, script.signature))
        save_choices(out, choices)
    elif waiting:
        from autonomy.preferences.labelling import Labeller

        Labeller(stored, waiting, choices, out).run()
    if as_json:
        return common.print_json({"choices": len(choices), "new": len(choices) - earlier})
    return print(f"{len(choices) - earlier:,} choices were made, and {out} holds {len(choices):,}.")
