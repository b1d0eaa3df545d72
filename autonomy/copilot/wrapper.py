"""The wrapper that `NAME+copilot` puts round a controller, or round the person at the console."""

import math
from collections import deque
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from autonomy.copilot.asked import Asked, asked_terms
from autonomy.copilot.network import Situation
from autonomy.copilot.situations import CHOICES, LIKENESS, carried_out, situation_of
from autonomy.copilot.terms import Account, Terms, adapted
from autonomy.copilot.trained import Trained
from rover_sim import InputError
from rover_sim.toolkit import (
    BEAT_H,
    STEP_H,
    Action,
    Activity,
    Array,
    BatchController,
    Command,
    Gauge,
    Marker,
    Observation,
    Observations,
    Overlay,
    act_any,
    checked_actions,
    reset_any,
)

DEFAULT_PENALTY = 3.0
_SOURCE = "controller +copilot"
_BUDGET_SHARE = 0.25  # of a mission's default steps
_RESERVE_PRICE = 12.0  # see `Account`; 8 and 20 do about as well
_DUAL_STEP = 0.05
_REVIEW_H = STEP_H / 64  # at short steps, a command that was let through is judged again this often
_MOST_MARKS = 50
_INSTANT = np.isin(CHOICES, [Action.SHED_LOAD, Action.RESTORE_LOAD, Action.PURGE])


@cache
def _shipped() -> Trained:
    return Trained.load(None)


def _terms_to_keep(asked: Asked, only: Asked | None, lifts_budget: bool, weights: str | None) -> Asked:
    """Those asked for, or else `only`, which the weights were trained for."""
    if only is None:
        is_bare = (asked.penalty, asked.rate, asked.tolerance) == (None, None, None)
        return asked.model_copy(update={"penalty": DEFAULT_PENALTY}) if is_bare else asked
    if only.tolerance is not None and asked.tolerance is not None:
        # The baseline's values do not depend on its tolerance.
        only = only.model_copy(update={"tolerance": asked.tolerance})
        asked = asked.model_copy(update={"tolerance": None})
    if lifts_budget or asked != Asked():
        raise InputError(f"{_SOURCE}: {weights} was trained for its own terms, and takes no others")
    return only


class Intervention(NamedTuple):
    proposed: Command
    chosen: Command

    def __str__(self) -> str:
        proposed, chosen = (each.activity.name.lower().replace("_", " ") for each in self)
        return f"The copilot chose {chosen} in place of {'another ' * (proposed == chosen)}{proposed}"


class Copilot(BatchController):
    """Leaves the pilot's command alone, unless another is better by more than an intervention costs."""

    def __init__(
        self,
        controller: Any,
        weights: str | None = None,
        penalty: float | None = None,
        budget: int | str | None = None,
        rate: float | None = None,
        tolerance: float | None = None,
    ) -> None:
        """`budget` is interventions in a mission, or `none`."""
        self.controller = controller
        self._network, only, about = _shipped() if weights is None else Trained.load(weights)
        self.trained_on = about.get("rovers")
        lifts_budget = budget is not None and str(budget).lower() in ("none", "inf")
        asked = asked_terms(
            _SOURCE, penalty=penalty, budget=None if lifts_budget else budget, rate=rate, tolerance=tolerance
        )
        self._asked = _terms_to_keep(asked, only, lifts_budget, weights)
        self._has_usual_budget = only is None and (budget, rate, tolerance) == (None, None, None)
        self._proposals: Any = None
        self._make_room(0)

    def reset_batch(self, seeds: Array) -> None:
        self._make_room(0)
        reset_any(self.controller, seeds)

    def _make_room(self, count: int) -> None:
        reserve_price = _RESERVE_PRICE if self._asked.tolerance is None else 0
        self.account, self.budgets = Account(count, Terms(), reserve_price), np.zeros(count)
        self.interventions, self._overruled = np.zeros(count, np.int64), np.zeros(count, bool)
        self._seen_h, self._judged_h, self._paid_until_h = np.full((3, count), math.inf)
        self._proposed, self._chosen = np.full((2, count), -1)
        self._marks: deque[Marker] = deque(maxlen=_MOST_MARKS)  # of the first mission

    def act_batch(self, observations: Observations) -> Any:
        self._proposals = act_any(self.controller, observations)
        if are_actions := isinstance(self._proposals, np.ndarray):
            commanded = checked_actions(self._proposals, len(observations))
        else:
            commanded = np.array(
                [_nearest(each, observations[at]) for at, each in enumerate(self._proposals)]
            )
        situation = situation_of(*observations.flat_and_mask(), commanded)
        self._follow(observations)
        self._judge(observations.time_h, situation)
        self._charge(observations, self._chosen != situation.proposed)
        self._actions = carried_out(self._chosen, situation, commanded)
        return self._actions.copy() if are_actions else [self._command(at) for at in range(len(observations))]

    def recall(self, observation: Observation, overruled: bool) -> None:
        """Count a step that was flown already, as after a rewind."""
        self._follow(seen := observation.as_batch())
        self._charge(seen, np.array([overruled]))
        self._proposed[:] = -1

    def _follow(self, seen: Observations) -> None:
        """A clock that has gone back is a new mission, with a new budget."""
        if len(seen) != len(self.budgets):
            self._make_room(len(seen))
        asked, new = self._asked, seen.time_h < self._seen_h
        if not new.any():
            return
        self.budgets[new] = math.inf if asked.budget is None else asked.budget
        if self._has_usual_budget:
            steps = np.rint((seen.time_h + seen.time_left_h)[new] / STEP_H)
            self.budgets[new] = np.ceil(_BUDGET_SHARE * steps)
        penalty = self._network.scales.penalty(0.5) if asked.rate else asked.penalty or 0
        self.account.renew(new, Terms(penalty, self.budgets[new], asked.tolerance or 0))
        self._seen_h[new] = self._judged_h[new] = self._paid_until_h[new] = -math.inf
        self.interventions[new] = 0
        if new[0]:
            self._marks.clear()

    def _judge(self, times_h: Array, situation: Situation) -> None:
        """A verdict stands while the pilot's command does: an intervention for as long as a default step."""
        paid = times_h < self._paid_until_h
        goes_on = paid & situation.options[np.arange(len(paid)), self._chosen] & ~_INSTANT[self._chosen]
        stands = np.where(self._overruled, goes_on, times_h < self._judged_h + _REVIEW_H)
        stands &= situation.proposed == self._proposed
        if not stands.all():
            self.account.left += paid  # what is left of a unit can still be used
            chosen = self.account.judge(self._network, situation, LIKENESS).actions
            self.account.left -= paid
            self._chosen = np.where(stands, self._chosen, chosen)
            self._proposed, self._judged_h = situation.proposed, np.where(stands, self._judged_h, times_h)

    def _charge(self, seen: Observations, overruled: Array) -> None:
        """A unit of budget buys one default step, however many short ones that holds."""
        times_h, account = seen.time_h.astype(float), self.account
        flying = seen.time_left_h > 0  # a batch goes on asking about missions that are over
        charged = overruled & flying & (times_h >= self._paid_until_h)
        account.left -= charged
        self.interventions += overruled & flying & (charged | (times_h > self._seen_h))
        self._paid_until_h[charged] = times_h[charged] + STEP_H - BEAT_H / 2
        if self._asked.rate:
            allowed = self._asked.rate * np.minimum((times_h - self._seen_h) / STEP_H, 1)
            account.penalty = adapted(account.penalty, _DUAL_STEP * (charged - allowed), self._network.scales)
        self._seen_h, self._overruled = times_h, overruled
        if charged[0]:
            self._marks.append(Marker(seen.east_m[0], seen.north_m[0], tone="warning"))

    def _command(self, index: int) -> Command:
        proposed = _as_command(self._proposals[index])
        if not self._overruled[index]:
            return proposed
        return replace(Command.from_action(self._actions[index]), step_s=proposed.step_s)

    def veto(self, index: int = 0) -> Any:
        """The last command for that mission and what replaced it, if anything did."""
        if len(self._overruled) and self._overruled[index]:
            return Intervention(_as_command(self._proposals[index]), self._command(index))
        inner = getattr(self.controller, "veto", None)
        return inner and (inner(index) if index else inner())

    def explain(self) -> Overlay:
        told = self.controller.explain() if hasattr(self.controller, "explain") else None
        overlay = told if isinstance(told, Overlay) else Overlay(told or "")
        if not len(self.budgets):
            return overlay
        left, budget = self.account.left[0], self.budgets[0]
        gauge = Gauge("Copilot's budget", 1, "no limit", "good")
        if budget < math.inf:
            tone: Any = "good" if left > budget / 5 else "warning" if left else "bad"
            gauge = gauge._replace(share=left / max(budget, 1), text=f"{left:.0f} of {budget:.0f}", tone=tone)
        return overlay._replace(
            veto=str(self.veto() or overlay.veto),
            gauges=[gauge, *overlay.gauges],
            markers=[*overlay.markers, *self._marks],
        )

    def receive(self, cue: Any) -> None:
        if hasattr(self.controller, "receive"):
            self.controller.receive(cue)


def _as_command(given: Command | int) -> Command:
    return given if isinstance(given, Command) else Command.from_action(given)


def _nearest(given: Command | int, seen: Observation) -> int:
    from rover_sim.toolkit.flights import nearest_action, order_of  # slow to import, and batches do without

    command = _as_command(given)
    if command.activity in (Activity.FOLLOW_ROUTE, Activity.DRIVE_TO, Activity.DRIVE):
        # In training a drive by compass is a slip that the pilot soon mends. This one is meant, and goes on.
        return Action.TARGET_0 if seen.allows(Action.TARGET_0) else Action.NORTH
    return nearest_action(order_of(command, seen.briefing.rover), seen)
