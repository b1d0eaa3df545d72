"""The `pacman` controller."""

import re
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from autonomy.learning.weights import WEIGHTS_FILE
from autonomy.pacman.actor_critic import ActorCritic, Rates
from autonomy.pacman.apprentice import Apprentice, Lesson
from autonomy.pacman.domain import load_domain, plan_in_words, spoken
from autonomy.pacman.executive import Executive
from autonomy.pacman.memory import load_memory, save_memory
from rover_sim.toolkit import Array, BatchController, Feedback, Gauge, Observations, Overlay, is_file

# The discount is for each step of 15 minutes.
RATES = Rates(critic=0.1, actor=0.3, feedback=6.0, discount=0.99, surest=8.0)
_CHOICES_SHOWN = 3


class Pacman(BatchController):
    """Plans from causal laws, and learns from your approval and disapproval."""

    shard_episodes = 10  # it is slow

    def __init__(
        self,
        laws: str | Path | None = None,
        weights: str | Path | None = None,
        memory: str | Path | None = None,
    ) -> None:
        """It starts from `memory` if that file exists, else from `weights`; `none` is an untaught policy.

        Feedback is saved to `memory`, or by default to a new file in runs/.
        """
        self.domain = load_domain(laws)
        self.learner = Apprentice(ActorCritic(self.domain.features, RATES))
        self.actor: ActorCritic = self.learner  # what it flies by
        self.memory = None if memory is None else Path(str(memory)).expanduser()
        if self.memory and self.memory.is_dir():
            self.memory /= WEIGHTS_FILE
        if self.memory and is_file(self.memory):
            weights = self.memory
        is_untaught = isinstance(weights, str) and weights.lower() == "none"
        self._about = {} if is_untaught else load_memory(weights, self.learner, self.domain.laws)
        self.trained_on = self._about.get("rovers")
        self.reset_batch(np.zeros(0, np.int64))

    @staticmethod
    def in_console(spec: Any) -> Any:
        """A rewind or a resumed flight makes the controller afresh, so its lessons need a named file."""
        if spec.factory is not Pacman or "memory" in spec.parameters:
            return spec
        memory = _unused_file().as_posix()
        text = re.sub(r"^[^,+]*", rf"\g<0>,memory={memory}", spec.text)
        return replace(spec, text=text, parameters=spec.parameters | {"memory": memory})

    def reset_batch(self, seeds: Array) -> None:
        self._seeds = [int(seed) for seed in seeds]
        self._reply = "", ""  # to a cue: what is said before the plan, and after it
        self.executives: list[Executive] = []

    def act_batch(self, observations: Observations) -> Array:
        missions = [observations[index] for index in range(len(observations))]
        if len(self.executives) != len(missions):
            seeds = self._seeds if len(self._seeds) == len(missions) else range(len(missions))
            self.executives = [
                Executive(self.domain, self.actor, seen.briefing.rover, seed)
                for seen, seed in zip(missions, seeds, strict=True)
            ]
        self._reply = "", ""
        return np.array([each.act(seen) for each, seen in zip(self.executives, missions, strict=True)])

    def receive(self, cue: Any) -> None:
        """Feedback is on the action under way. After a disapproval it plans again at once."""
        if not isinstance(cue, Feedback):
            self._reply = "It takes Y and N, not sketches.", ""
        elif self.executives and (executive := self.executives[0]).plan:
            step = executive.plan[0]
            self.learner.hear(Lesson(step.before, executive.choices(step), step.action, bool(cue.approves)))
            if not cue.approves:
                executive.refuse()
            self.memory = self.memory or _unused_file()
            save_memory(self.memory, self.learner, self.domain.laws, self._about)
            verdict = "Yes" if cue.approves else "No"
            self._reply = f"{verdict} to {spoken(step.action)}.", f"Saved in {self.memory}"

    def explain(self) -> Overlay:
        executive = self.executives[0] if self.executives else None
        if not executive or not executive.goal or not executive.plan:
            return Overlay("No goal applies, so it sleeps.")
        step = executive.plan[0]
        plan = plan_in_words(each.action for each in executive.plan)
        actions = executive.choices(step)
        chances = dict(zip(actions, self.learner.policy(step.before, actions), strict=True))
        shown = sorted(actions, key=lambda action: (action != step.action, -chances[action]))[:_CHOICES_SHOWN]
        goal, (heard, saved) = executive.goal.name.replace("_", " ").capitalize(), self._reply
        return Overlay(
            f"{heard} {goal}: {plan}. {saved or f'Y or N to {spoken(step.action)}?'}".lstrip(),
            gauges=[
                Gauge(spoken(action), chances[action], tone="good" if action == step.action else "faint")
                for action in shown
            ],
        )


def _unused_file() -> Path:
    stem = f"runs/pacman-{datetime.now():%Y%m%d-%H%M%S}"
    paths = (Path(f"{stem}{f'-{number}' * (number > 1)}.safetensors") for number in count(1))
    return next(path for path in paths if not path.exists())
