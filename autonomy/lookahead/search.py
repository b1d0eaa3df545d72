"""Choosing among settings and first targets by flying each through sampled futures."""

import math
from typing import Annotated

import numpy as np

from autonomy.constraint_filter.constraints import Rules
from autonomy.constraint_filter.scoring import Score, add_step, start_score
from autonomy.lookahead.policy import Setting, policy_action
from rover_sim.toolkit import (
    BEAT_H,
    NO_ACTION,
    SOL_BEATS,
    STEP_BEATS,
    TARGET_SLOTS,
    Action,
    Array,
    Cause,
    Estimate,
    Futures,
    Level,
    Readings,
    Record,
    Stream,
    allows,
    beats_in,
    copy_record,
    drawn_worth,
    entry,
    estimate,
    imagine,
    kernel,
    normal_from,
    random_bits,
    stage_of,
    step,
)

FUTURES = 2
_HORIZON = 4 * SOL_BEATS
_REVIEW_BEATS = 48 * STEP_BEATS
_PRICE_STEP, _SLACK_STEP = 0.3, 0.1
_UNSENT_WORTH = 0.9  # of science still on board when the horizon, not the mission, ends
# Less than this is not worth giving up science for, as the filter has the last word on each step.
_TOLERANCES = np.array([1.0, 15.0, 2.0])


class Merit(Record):
    violation: Annotated[Array, np.float64, len(Level)]
    science: float


class Intent(Record):
    """One mission's planner."""

    setting: Setting
    action: int
    reviewed: int
    conditions: int
    best: Merit
    trial: Merit
    candidate: Setting
    score: Score


@entry
def plan_all(futures: Futures, readings: Array, all_rules: Array, intents: Array, actions: Array) -> None:
    world = futures.world
    for index in range(len(readings)):
        seen, known, intent, row = readings[index], futures.estimates[index], intents[index], index * FUTURES
        if known.started and beats_in(seen.time_h) == known.now:
            actions[index] = intent.action  # the same question, as when its mission is over
            continue
        stage = stage_of(world, row, futures.works[0])
        state, rules = world.states[row], all_rules[stage.plan.setup.rover]
        if not known.started:
            intent.setting.price, intent.setting.slack, intent.reviewed = 0.7, 0.02, -_REVIEW_BEATS
        estimate(known, seen, state, futures.scratch[0], stage, world.orders)
        imagine(state, stage, futures.kinds, known, seen, _sampled_tau(known, 0))
        left_h = seen.time_left_h + 0.0  # in float64, as rollouts give it, so that it compiles once
        action = policy_action(state.seen, stage.rated, rules, intent.setting, left_h)
        leaves = (
            Action.TARGET_1 <= action <= Action.TARGET_3
            and not seen.target_critical[action - Action.TARGET_0.value]
        )
        conditions = int(seen.faults.sum())
        due = conditions != intent.conditions or known.now - intent.reviewed >= _REVIEW_BEATS
        if leaves or (due and seen.camera_range_m > 0):
            intent.reviewed, intent.conditions = known.now, conditions
            first = _review(intent, futures, index, rules, seen, action if leaves else NO_ACTION)
            action = (
                first if leaves else policy_action(state.seen, stage.rated, rules, intent.setting, left_h)
            )
        if action >= Action.INSTRUMENT_0:
            known.instrument = action - Action.INSTRUMENT_0.value
        actions[index] = intent.action = action


@kernel
def _sampled_tau(known: Estimate, future: int) -> float:
    """One future keeps today's sky, and the other follows its trend."""
    trend = max(known.tau - known.earlier_tau, 0.0)
    return min(known.earlier_tau + (0.1 + 5 * trend if future else trend), 12.0)


@kernel
def _review(intent: Intent, futures: Futures, index: int, rules: Rules, seen: Readings, first: int) -> int:
    """Move the setting to its best neighbour. Given a drive as `first`, also return the best target's."""
    world, known = futures.world, futures.estimates[index]
    for future in range(FUTURES):
        row = index * FUTURES + future
        stage = stage_of(world, row, futures.works[0])
        imagine(world.states[row], stage, futures.kinds, known, seen, _sampled_tau(known, future))
        for number in range(seen.target_count):
            # The two futures draw opposite luck, so together they are fair to an unimaged target.
            luck = normal_from(random_bits(known.now, Stream.TARGETS, number), 0) * (2 * future - 1)
            target = seen.targets[number]
            stage.plan.worths[number] = (
                target.worth if target.imaged else drawn_worth(target.unit, 0.5 * luck + 0.22)
            )
    price, slack, best_first = intent.setting.price, intent.setting.slack, first
    for option in range(5 + (TARGET_SLOTS - 1) * (first != NO_ACTION)):
        candidate, tried_first = intent.candidate, first
        candidate.price = price + _PRICE_STEP * ((option == 1) - (option == 2))
        candidate.slack = slack + _SLACK_STEP * ((option == 3) - (option == 4))
        if option >= 5:
            copy_record(candidate, intent.setting)
            tried_first = Action.TARGET_1.value + option - 5
            if tried_first == first or not allows(seen, tried_first):
                continue
        if not (0 <= candidate.price <= 2 and 0 <= candidate.slack <= 0.5):
            continue
        _try(intent, futures, index, rules, tried_first)
        if option == 0 or _is_better(intent.trial, intent.best):
            copy_record(intent.best, intent.trial)
            copy_record(intent.setting, candidate)
            best_first = tried_first
    return best_first


@kernel
def _try(intent: Intent, futures: Futures, index: int, rules: Rules, first: int) -> None:
    world, known, state = futures.world, futures.estimates[index], futures.scratch[0]
    merit, score = intent.trial, intent.score
    merit.violation[:], merit.science = 0.0, 0.0
    until = min(known.now + _HORIZON, known.end)
    for row in range(index * FUTURES, (index + 1) * FUTURES):
        stage = stage_of(world, row, futures.works[0])
        copy_record(state, world.states[row])
        start_score(score, state)
        action = first
        while state.now < until and state.cause == Cause.IN_PROGRESS:
            if action == NO_ACTION:
                action = policy_action(
                    state.seen, stage.rated, rules, intent.candidate, (known.end - state.now) * BEAT_H
                )
            step(state, stage, world.orders, action)
            add_step(score, state, stage, rules, until)
            action = NO_ACTION
        for level in range(len(merit.violation)):
            merit.violation[level] += score.violation[level] / FUTURES
        unsent = state.seen.science_value * _UNSENT_WORTH * (until < known.end)
        merit.science += (state.store.delivered_value + unsent) / FUTURES


@kernel
def _is_better(one: Merit, other: Merit) -> bool:
    """Survival, then the mission, then science."""
    for level in range(len(_TOLERANCES)):
        if math.fabs(one.violation[level] - other.violation[level]) > _TOLERANCES[level]:
            return one.violation[level] < other.violation[level]
    return one.science > other.science + 0.02
