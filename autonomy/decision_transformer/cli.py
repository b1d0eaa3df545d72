"""`rover train dt` and `rover train adapt`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rover_sim import InputError
from rover_sim.cli import common


def train(
    out: common.Out,
    curriculum: Annotated[
        str, Argument(metavar="CURRICULUM", help="shipped, quick, tune, large, or a file.")
    ] = "shipped",
    recipe: Annotated[str | None, Option(help="The scenarios to train on, as for `generate`.")] = None,
    operator: Annotated[str | None, Option(help="Scripted: balanced, cautious, driller, or a file.")] = None,
    dataset: Annotated[Path | None, Option(metavar="DIR", help="More flights, from `rover collect`.")] = None,
    choices: Annotated[
        Path | None,
        Option(metavar="FILE", help="From `rover label` on that dataset, in place of the operator."),
    ] = None,
    start: Annotated[
        str | None, Option(metavar="WEIGHTS", help="To fine-tune; `dt` for the shipped ones.")
    ] = None,
    seed: Annotated[int | None, Option(help="In place of the curriculum's.")] = None,
    device: common.Device = None,
    workers: common.WorkerCount = None,
    as_json: common.AsJson = False,
) -> None:
    """Train the decision transformer."""
    from autonomy.decision_transformer.curriculum import Curriculum
    from autonomy.decision_transformer.sources import Sources
    from autonomy.decision_transformer.training import Training
    from autonomy.learning.runs import chosen_device
    from rover_sim.toolkit.batches import Workers

    plan = Curriculum.load(curriculum)
    if operator and choices:
        raise InputError("give --operator or --choices, not both")
    if (operator or choices) and not plan.preference.rounds:
        raise InputError(f"{curriculum}: preference.rounds is 0, so no preferences would be learned")
    preference = None if operator is None else dict(plan.preference) | {"operator": operator}
    changes = {"recipe": recipe, "seed": seed, "start": start, "preference": preference}
    plan = Curriculum.load(dict(plan) | {key: value for key, value in changes.items() if value is not None})
    with common.resumable(out), redirect_stdout(sys.stderr):  # a pilot may print
        sources = Sources(dataset, choices, plan.start)
        summary = Training(out, plan, sources, chosen_device(device), Workers(workers)).train()
    if as_json:
        return common.print_json(summary)
    trials = {"start": summary["start"]} if summary.get("start") else {}
    trials |= {f"after {each['round']}": each for each in summary["rounds"]}
    common.print_results(f"On {plan.trial_scenarios:,} held-out scenarios", trials)
    return print(f"Fly it with -c dt,weights={out}")


def adapt(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="Demonstrations, from `rover collect`.")],
    out: common.Out,
    start: Annotated[str, Option(metavar="WEIGHTS", help="To adapt; `dt` for the shipped ones.")] = "dt",
    seed: Annotated[int, Option(min=0)] = 0,
    device: common.Device = None,
    as_json: common.AsJson = False,
) -> None:
    """Teach the decision transformer a new kind of anomaly from a few demonstrations."""
    import numpy as np

    from autonomy.decision_transformer.adapting import adapted, practice
    from autonomy.decision_transformer.sources import Sources
    from autonomy.decision_transformer.training import SUMMARY_HEAD
    from autonomy.learning.runs import Run, chosen_device
    from autonomy.learning.weights import WEIGHTS_FILE

    sources = Sources(dataset, start=start)
    model, flights = sources.start, [each for each in sources.flights if each.recovered]
    assert model is not None
    if "rates" not in model.about:
        raise InputError(f"{start}: was trained without the meta stage, so it cannot adapt")
    if not flights:
        raise InputError(f"{dataset}: no flight in it recovered, so there is nothing to imitate")
    run = Run(out, "adapt", {"seed": seed} | sources.digests())
    summary = run.summary() if run.is_done else SUMMARY_HEAD | {"demonstrations": len(flights)}
    if not run.is_done:
        batches = practice(model.network, flights, model.goal, np.random.default_rng(seed))
        model.network = adapted(model.network.to(chosen_device(device)), batches, model.about["rates"])
        run.claim()
        model.save(out / WEIGHTS_FILE)
        run.finish(summary)
    if as_json:
        return common.print_json(summary)
    return print(f"Learned from {len(flights)} flights that recovered. Fly it with -c dt,weights={out}")
