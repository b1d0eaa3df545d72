"""Learning from whole missions: the critic from reward, and the actor from feedback or else the critic."""

import hashlib
import json
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from autonomy.learning.runs import Run
from autonomy.learning.weights import WEIGHTS_FILE
from autonomy.pacman.apprentice import Lesson
from autonomy.pacman.controller import Pacman
from autonomy.pacman.executive import Executive
from autonomy.pacman.laws import State
from autonomy.pacman.memory import METHOD, save_memory
from autonomy.pacman.planner import Step
from autonomy.pacman.teacher import preferred
from rover_sim import Fleet, Outcome
from rover_sim.toolkit import BatchController, controller_seeds, described
from rover_sim.toolkit.batches import Recipe, ScenarioSet, drawn_set, progress_bars

SUMMARISED = 32  # the last missions; a checkpoint is kept after each so many
_MEASURES = ("survived", "recovered", "science")
_TOGETHER = 8  # missions; they interleave their lessons
_REHEARSED = 20_000  # lessons, after those missions


@dataclass
class _Choice:
    step: Step
    approved: bool | None
    reward: float = 0.0
    steps: int = 0


def train(
    out: Path, laws: Path | None, weights: str, recipe_name: str, missions: int, feedback: float, seed: int
) -> dict[str, Any]:
    """Writes the weights into `out`, and returns the summary."""
    pacman, recipe = Pacman(laws, weights), Recipe.load(recipe_name)
    given = {"missions": missions, "feedback": feedback, "seed": seed}
    known = pacman.learner.habits.values, pacman.learner.habits.preferences, pacman.learner.preferences
    sources = {
        "recipe": recipe.model_dump(mode="json"),
        "laws_file": hashlib.sha256(Path(pacman.domain.laws.source).read_bytes()).hexdigest(),
        "weights_file": hashlib.sha256(json.dumps(known).encode()).hexdigest(),
    }
    run = Run(out, METHOD, given | sources)
    if run.is_done:
        return run.summary()

    kept, training = run.kept(), Training(pacman, feedback, seed)
    began_s = time.process_time() - kept.get("cpu_s", 0)
    if kept:
        training.restore(kept)
    with progress_bars() as progress:
        bar = progress.add_task("Missions", total=missions, completed=len(training.results))
        while (flown := len(training.results)) < missions:
            training.fly(drawn_set(recipe, seed, range(flown, min(flown + _TOGETHER, missions))))
            progress.update(bar, completed=len(training.results))
            if len(training.results) % SUMMARISED == 0:
                run.keep(training.state() | {"cpu_s": time.process_time() - began_s})

    about = {"recipe": recipe.name} | given
    rovers = described(each.rover for each in recipe.rovers)
    means = dict(zip(_MEASURES, np.mean(training.results[-SUMMARISED:], axis=0).tolist(), strict=True))
    summary = {"version": 1} | about | means | {"cpu_s": round(time.process_time() - began_s, 1)}
    run.claim()
    save_memory(out / WEIGHTS_FILE, pacman.learner, pacman.domain.laws, about | {"rovers": rovers})
    run.finish(summary)
    return summary


def launched(controller: BatchController, scenarios: ScenarioSet) -> Fleet:
    catalog, setups = scenarios.packed()
    controller.reset_batch(controller_seeds(setups["seed"]))
    return Fleet.from_setups(catalog, setups)


class Training:
    def __init__(self, pacman: Pacman, feedback_share: float, seed: int) -> None:
        """The scripted teacher judges `feedback_share` of the choices."""
        self._pacman, self._share, self._rng = pacman, feedback_share, Random(seed)
        pacman.actor = pacman.learner.habits  # a person's lessons are kept, and play no part here
        self._lessons: dict[tuple[State, str], Lesson] = {}
        self.results: list[list[float]] = []  # each mission's `_MEASURES`

    def state(self) -> dict[str, Any]:
        actor, lessons = self._pacman.actor, json.dumps([*self._lessons.values()]).encode()
        return {
            "values": actor.values,
            "preferences": actor.preferences,
            "lessons": np.frombuffer(lessons, np.uint8),  # too long for a header
            "chance": self._rng.getstate(),
            "results": self.results,
        }

    def restore(self, kept: dict[str, Any]) -> None:
        actor, (version, words, gauss) = self._pacman.actor, kept["chance"]
        actor.values, self.results = kept["values"], kept["results"]
        actor.preferences.update(kept["preferences"])
        self._rng.setstate((version, tuple(words), gauss))
        for state, choices, action, approved in json.loads(kept["lessons"].tobytes()):
            self._note(Lesson(tuple(state), tuple(choices), action, approved))

    def fly(self, scenarios: ScenarioSet) -> None:
        outcomes = self._fly_together(scenarios)
        self.results += [[float(getattr(each, measure)) for measure in _MEASURES] for each in outcomes]
        self._rehearse()

    def _note(self, lesson: Lesson) -> None:
        self._lessons[lesson.state, lesson.action] = lesson

    def _rehearse(self) -> None:
        """States share features, so a lesson disturbs earlier ones unless they are gone over again."""
        lessons = [*self._lessons.values()]
        for state, choices, action, approved in self._rng.choices(lessons, k=_REHEARSED * bool(lessons)):
            self._pacman.actor.learn(state, choices, action, 0.0, approved)

    def _fly_together(self, scenarios: ScenarioSet) -> list[Outcome]:
        fleet, discount = launched(self._pacman, scenarios), self._pacman.actor.rates.discount
        weights = dict(scenarios.scenario(scenarios.table["id"][0].as_py()).reward)
        seen, choices = fleet.observe(), dict[int, _Choice]()
        while (flying := np.flatnonzero(~fleet.done).tolist()) != []:
            seen = fleet.step(self._pacman.act_batch(seen))
            terms, done = fleet.world.states["terms"], fleet.done
            rewards = np.sum([terms[term] * weight for term, weight in weights.items()], axis=0)
            for index in flying:
                executive, choice = self._pacman.executives[index], choices.get(index)
                if executive.plan and (choice is None or choice.step is not executive.plan[0]):
                    if choice:
                        self._learn(executive, choice, executive.plan[0])
                    choice = choices[index] = _Choice(executive.plan[0], self._judge(executive))
                if choice:
                    choice.reward += discount**choice.steps * float(rewards[index])
                    choice.steps += 1
                    if done[index]:
                        self._learn(executive, choice, None)
        return fleet.outcomes

    def _judge(self, executive: Executive) -> bool | None:
        choices = executive.choices(step := executive.plan[0])
        if self._rng.random() >= self._share or not (best := preferred(executive.sensed, choices)):
            return None
        self._note(Lesson(step.before, choices, step.action, step.action == best))
        return step.action == best

    def _learn(self, executive: Executive, choice: _Choice, following: Step | None) -> None:
        step, learner = choice.step, self._pacman.actor
        error = learner.criticise(step.before, choice.reward, following and following.before, choice.steps)
        learner.learn(step.before, executive.choices(step), step.action, error, choice.approved)
