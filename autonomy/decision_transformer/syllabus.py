"""Which flights each round learns from, and in what shares."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from autonomy.decision_transformer.lessons import Lesson, pilot_goals
from autonomy.decision_transformer.tokens import Goal
from rover_sim.toolkit.flights import Trajectory

_SHARPNESS = 2.0  # on log odds; a blend of two pilots' habits flies worse than either
_LEAST_SHARE = 0.05
_ENOUGH_STEPS = 5000
_REHEARSAL = 0.05  # keeps the other goals alive, and shows the criticality head rovers in danger


@dataclass
class Syllabus:
    mixed: list[Trajectory] = field(default_factory=list)  # all pilots on one set, and users' data
    standings: dict[str, float] = field(default_factory=dict)  # once preferences are known
    shown: list[Trajectory] = field(default_factory=list)  # more by the teacher
    corrected: list[Trajectory] = field(default_factory=list)  # the policy's own, with the teacher's advice
    stressed: list[Trajectory] = field(default_factory=list)  # likewise, where a search made it fail

    @property
    def flights(self) -> list[Trajectory]:
        return self.mixed + self.shown + self.corrected + self.stressed

    def _by(self, pilot: str) -> list[Trajectory]:
        return [each for each in self.mixed if each.pilot == pilot]

    def best(self, pilots: list[str]) -> str:
        """By preference, or until that is known by mean reward."""
        if self.standings:
            return max(pilots, key=self.standings.__getitem__)
        return max(pilots, key=lambda pilot: np.mean([each.rewards.sum() for each in self._by(pilot)]))

    def unpaired(self) -> list[Trajectory]:
        """Flights of a scenario that nobody else flew, as a person's usually are. No choice can rank them."""
        pilots = Counter(scenario for scenario, _ in {(each.scenario, each.pilot) for each in self.mixed})
        return [each for each in self.mixed if pilots[each.scenario] == 1]

    def cloning(self, share: float = 1.0) -> list[Lesson]:
        """Pilots count alike, unless one has flown too little to fill its share."""
        goals = pilot_goals(self.mixed)
        sizes = {pilot: min(sum(map(len, self._by(pilot))) / _ENOUGH_STEPS, 1) for pilot in goals}
        total = sum(sizes.values())
        return [Lesson(self._by(pilot), goal, share * sizes[pilot] / total) for pilot, goal in goals.items()]

    def aligned(self, teacher: str, goal: Goal) -> list[Lesson]:
        """Under one goal: pilots as far as they are preferred, and then corrections, failures above all."""
        standings = self.standings or {teacher: 0}
        liked = dict(zip(standings, softmax(_SHARPNESS * np.array(list(standings.values()))), strict=True))
        weight = 0.3 if self.corrected else 1.0
        lessons = [
            Lesson(self._by(pilot) + self.shown * (pilot == teacher), goal, weight * share)
            for pilot, share in liked.items()
            if share >= _LEAST_SHARE
        ]
        failed = [each for each in self.corrected if not each.recovered]
        brought = [each for each in self.unpaired() if each.recovered and each.pilot != teacher]
        return [
            *lessons,
            Lesson(brought, goal, min(0.3, len(brought) / 50)),
            *self.cloning(_REHEARSAL),
            Lesson(self.corrected, goal, 0.5),
            Lesson(failed, goal, min(0.15, len(failed) / 1000)),
            Lesson(self.stressed, goal, min(0.15, len(self.stressed) / 1000)),
        ]
