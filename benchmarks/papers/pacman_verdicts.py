"""A teacher's feedback, believed as far as the teacher agrees with itself."""

import math

from autonomy.pacman.laws import State

_MOST_RELIABLE = 0.999


class Verdicts:
    def __init__(self, trust: float, trust_pairs: float) -> None:
        """Reliability starts at `trust`, which counts for as much as that many pairs of verdicts."""
        self.votes: dict[tuple[State, str], tuple[int, int]] = {}  # approvals less disapprovals, and all
        self._agreement, self._pairs = trust**2 * trust_pairs, trust_pairs
        self._spoke = False

    def hear(self, state: State, action: str, approved: bool | None) -> None:
        if approved is None:
            return
        vote, (net, count) = 1 if approved else -1, self.votes.get((state, action), (0, 0))
        self.votes[state, action] = net + vote, count + 1
        self._agreement += vote * net
        self._pairs += count
        self._spoke = True

    @property
    def reliability(self) -> float:
        """The chance that a verdict is meant, less the chance that it is not.

        Two verdicts on the same step agree more often than they differ by the square of that.
        """
        return min(math.sqrt(max(self._agreement / self._pairs, 0.0)), _MOST_RELIABLE)

    def evidence(self, state: State, action: str) -> float:
        """What the verdicts add to the log-odds that the teacher means to approve of this step."""
        net, _ = self.votes.get((state, action), (0, 0))
        return 2 * net * math.atanh(self.reliability) if net else 0.0

    def belief(self, state: State, action: str) -> float:
        """The posterior mean of what the teacher means, from even odds: 1 is approval and -1 disapproval."""
        return math.tanh(self.evidence(state, action) / 2)

    def forget_if_silent(self) -> bool:
        """Call it after each episode. Returns whether there was anything to forget."""
        forgets, self._spoke = bool(self.votes) and not self._spoke, False
        if forgets:
            self.votes.clear()
        return forgets
