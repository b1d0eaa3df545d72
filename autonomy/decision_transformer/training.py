"""`rover train dt`: the stages in turn. A run that resumes goes through them again, skipping what is done."""

import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from autonomy.decision_transformer import adapting
from autonomy.decision_transformer.curriculum import Curriculum, Stage
from autonomy.decision_transformer.fieldwork import Fieldwork
from autonomy.decision_transformer.fitting import descend, loss_on, optimiser_for, rate_at
from autonomy.decision_transformer.lessons import Batch, Lesson, Windows, pilot_goals
from autonomy.decision_transformer.network import Network
from autonomy.decision_transformer.policy import METHOD, Model
from autonomy.decision_transformer.sources import Sources
from autonomy.decision_transformer.syllabus import Syllabus
from autonomy.decision_transformer.tokens import Goal
from autonomy.learning.runs import Run
from autonomy.learning.weights import WEIGHTS_FILE
from autonomy.preferences.conduct import conduct_of
from autonomy.preferences.pairs import draw_pairs, scripted_comparisons
from autonomy.preferences.scorer import head_named
from autonomy.preferences.verdict import verdict_on
from rover_sim import InputError
from rover_sim.toolkit import described
from rover_sim.toolkit.batches import Workers, parse_controller, progress_bars

SUMMARY_HEAD: dict[str, Any] = {"format": "rover-sim training", "version": 1, "method": METHOD}
_CHECKPOINT_S = 30.0
_DISGUISED_SHARE = 0.05  # of windows, whose faults are shown as a user's own anomaly would be
_HELD_OUT_SHARE = 0.2
_META_RATE = 0.1  # on the logarithms of the step sizes


class Training:
    def __init__(
        self, out: Path, curriculum: Curriculum, sources: Sources, device: torch.device, workers: Workers
    ) -> None:
        if set(",+") & set(str(out.absolute())):
            raise InputError(f"{out.absolute()}: -c could not name weights in a path with a comma or a plus")
        self._pilots = {parse_controller(text).label: text for text in curriculum.pilots}
        head_named(curriculum.preference.scorer)  # a missing extra is better found now
        rovers = [each.rover for each in curriculum.recipe.rovers]
        if curriculum.preference.rounds and not sources.comparisons:
            carried = {each.name for rover in rovers for each in rover.instruments}
            curriculum.preference.operator.check_against(carried)
        self.curriculum, self._sources, self._workers = curriculum, sources, workers
        self.run = Run(out, METHOD, {"curriculum": curriculum.model_dump(mode="json")} | sources.digests())
        torch.manual_seed(curriculum.seed)
        network = (sources.start.network if sources.start else Network(curriculum.size)).to(device)
        about = {
            "rovers": described(rovers),
            "curriculum": curriculum.model_dump(mode="json", exclude={"recipe"}),
        }
        self.model = Model(network, Goal(0, 0, 0), False, None, about | {"recipe": curriculum.recipe.name})
        if sources.start and "rates" in sources.start.about:
            self.model.about["rates"] = sources.start.about["rates"]
        self.syllabus = Syllabus()
        self._log_rates = torch.full((len(list(network.parameters())),), math.log(adapting.FIRST_RATE))

    def train(self) -> dict[str, Any]:
        if self.run.is_done:
            return self.run.summary()
        self.learn()
        self.model.save(self.run.folder / WEIGHTS_FILE)
        summary = SUMMARY_HEAD | {"start": self._start_trial, "rounds": self._history}
        summary["preference"] = self.model.about.get("preference")
        self.run.finish(summary)
        return summary

    def learn(self) -> None:
        plan, syllabus, model = self.curriculum, self.syllabus, self.model
        field = self._field = Fieldwork(self.run, plan, self._workers)
        start = self._sources.start  # its network is the one that learns, so it is tried first
        self._start_trial = field.trial("start", start) if start else None
        self._kept = self.run.kept()
        self._history: list[dict[str, Any]] = self._kept.get("history", [])
        if self._kept:
            model.network.load_state_dict(self._kept["network"])
            self._log_rates.copy_(self._kept["log_rates"])
        syllabus.mixed += self._sources.flights
        syllabus.mixed += field.fly("pilots", field.fresh(plan.cloning.scenarios), plan.pilots)
        teacher = self._choose_teacher()
        for name in _rounds("cloning", plan.cloning):
            self._round(name, plan.cloning, syllabus.cloning())
        if plan.preference.rounds:
            self._learn_preferences()
            teacher = self._choose_teacher()
        flier = self._pilots[teacher]
        for name in _rounds("preference", plan.preference):
            syllabus.shown += field.fly(name, field.fresh(plan.preference.scenarios), [flier])
            self._round(name, plan.preference, syllabus.aligned(teacher, model.goal))
        for name in _rounds("recovery", plan.recovery):
            scenarios = field.fresh(plan.recovery.scenarios)
            syllabus.corrected += field.fly(name, scenarios, [field.as_pilot(name, model)], flier)
            self._round(name, plan.recovery, syllabus.aligned(teacher, model.goal))
        for name in _rounds("stress", plan.stress):
            pupil = field.as_pilot(name, model)
            if failures := field.failures(name, pupil, plan.stress.scenarios):
                syllabus.stressed += field.fly(name, failures, [pupil, flier], flier)
            self._round(name, plan.stress, syllabus.aligned(teacher, model.goal))
        for name in _rounds("meta", plan.meta):
            syllabus.shown += field.fly(name, field.fresh(plan.meta.scenarios), [flier])
            self._meta_learn(name, syllabus.aligned(teacher, model.goal))

    def _choose_teacher(self) -> str:
        """It must be a controller, since it is asked what it would do in the policy's place."""
        teacher = self.model.about["teacher"] = self.syllabus.best(list(self._pilots))
        self.model.goal = pilot_goals(self.syllabus.mixed)[teacher]
        return teacher

    def _learn_preferences(self) -> None:
        plan, flights = self.curriculum.preference, self.syllabus.mixed
        rng, conducts = np.random.default_rng(self.curriculum.seed), [conduct_of(each) for each in flights]
        comparisons, labelled_by = self._sources.comparisons, self._sources.labelled_by
        if not comparisons:
            pairs = draw_pairs([vars(each) for each in flights], rng)[
                : round(plan.pairs / (1 - _HELD_OUT_SHARE))
            ]
            comparisons = scripted_comparisons(plan.operator, conducts, pairs, rng)
            labelled_by = [plan.operator.signature]
        if not comparisons:
            raise InputError("preference: needs two pilots to compare; name more, or set its rounds to 0")
        held = int(_HELD_OUT_SHARE * len(comparisons))
        verdict = verdict_on(
            flights, conducts, comparisons[held:], comparisons[:held], plan.scorer, self.curriculum.seed
        )
        alone = set(self.syllabus.unpaired())
        ranked = {each.pilot for each in flights if each not in alone} | set(self._pilots)
        standings = {pilot: each for pilot, each in verdict.standings.items() if pilot in ranked}
        self.syllabus.standings, self.model.values = standings, verdict.values
        self.model.about["preference"] = {
            "labelled_by": labelled_by,
            "pairs": len(comparisons) - held,
            "held_out_accuracy": verdict.accuracy,
            "standings": standings,
            "values": verdict.values.model_dump(),
        }

    def _meta_learn(self, name: str, lessons: Sequence[Lesson]) -> None:
        learner = adapting.MetaLearner(
            self.model.network, self.syllabus.shown, self.model.goal, self._log_rates
        )
        if not learner.tasks:
            raise InputError(
                f"meta: no kind of anomaly has over {adapting.DEMONSTRATIONS} flights; raise its scenarios"
            )
        self._round(name, self.curriculum.meta, lessons, learner)

    def _cloning_gradients(self, batch: Batch, rng: np.random.Generator) -> float:
        adapting.Disguise(True)(batch, rng.random(len(batch.action)) < _DISGUISED_SHARE)
        (loss := loss_on(self.model.network, batch)).backward()
        return loss.item()

    def _round(
        self, name: str, stage: Stage, lessons: Sequence[Lesson], learner: adapting.MetaLearner | None = None
    ) -> None:
        is_done = any(each["round"] == name for each in self._history)
        loss = None if is_done else self._fit(name, stage, lessons, learner)
        if learner:
            self.model.about["rates"] = learner.rates()
        if is_done:
            return
        trial = self._field.trial(name, self.model)
        print(
            f"{name}: recovers {trial['recovered']:.1%}, with science {trial['science']:.1f}", file=sys.stderr
        )
        self._history.append({"round": name, "loss": loss} | trial)
        self.model.save(self.run.folder / "stages" / f"{name.split()[0]}.safetensors")
        self._keep()

    def _fit(
        self, name: str, stage: Stage, lessons: Sequence[Lesson], learner: adapting.MetaLearner | None
    ) -> float:
        """Returns the running mean of the loss."""
        network, number = self.model.network, len(self._history)
        optimiser, tuner = optimiser_for(network), torch.optim.Adam([self._log_rates], _META_RATE)
        first, loss = 0, math.nan
        if self._kept.get("round") == name:
            first, loss = self._kept["update"], self._kept["loss"]
            optimiser.load_state_dict(self._kept["optimiser"])
            tuner.load_state_dict(self._kept["tuner"])
        windows, kept_at_s = Windows(lessons, network.size.context), time.monotonic()
        with progress_bars() as progress:
            bar = progress.add_task(f"{name}: learning", total=stage.updates, completed=first)
            for update in range(first, stage.updates):
                rng = np.random.default_rng([self.curriculum.seed, number, update])
                batch = windows.draw(self.curriculum.batch_windows, rng)
                if learner:  # on top of cloning, so that it still flies well unadapted
                    learner.gather_gradients(batch, rng)
                latest = self._cloning_gradients(batch, rng)
                if not math.isfinite(latest):
                    raise InputError(f"{name}: the loss is no longer finite; lower its rate")
                descend(network, optimiser, rate_at(update, stage.updates, stage.rate))
                tuner.step()
                loss = 0.98 * loss + 0.02 * latest if update else latest
                progress.update(bar, advance=1, description=f"{name}: loss {loss:.3f}")
                if time.monotonic() - kept_at_s > _CHECKPOINT_S:
                    states = {"optimiser": optimiser.state_dict(), "tuner": tuner.state_dict()}
                    self._keep(round=name, update=update + 1, loss=loss, **states)
                    kept_at_s = time.monotonic()
        return loss

    def _keep(self, **more: Any) -> None:
        state = {
            "history": self._history,
            "network": self.model.network.state_dict(),
            "log_rates": self._log_rates,
        }
        self.run.keep(state | more)


def _rounds(name: str, stage: Stage) -> list[str]:
    return [f"{name} {number}" if stage.rounds > 1 else name for number in range(1, stage.rounds + 1)]
