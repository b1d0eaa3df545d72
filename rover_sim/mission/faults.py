"""Anomalies as they run: scheduling their effects, applying them, and clearing them."""

import math
from enum import IntEnum
from typing import Annotated

import numpy as np

from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Array, Record, copy_record, view_as
from rover_sim.core.maths import clip
from rover_sim.mars.clock import NEVER, SOL_H, beats_in, season_at
from rover_sim.mars.dust import tau_leaving
from rover_sim.mars.weather import MAX_STORMS, Climate, start_msd, usual_tau
from rover_sim.mission.readings import Readings
from rover_sim.rover.spec import Rover
from rover_sim.rover.storage import Queue, Store, put

MAX_ANOMALIES = MAX_STORMS
MAX_KIND_EFFECTS = 16
_STORM_OVER_DECAYS = 2.0  # its flag drops when it has faded for this many e-folding times


class Operation(IntEnum):
    SCALE = 0
    ADD = 1
    SET = 2


class Change(Record):
    word: int  # the parameter's place in the packed rover
    operation: int
    low: float  # the parameter's valid range
    high: float


class EffectRule(Record):
    change: Change
    fixed: float
    per_severity: float
    after_h: float
    duration_h: float
    remedy: int  # index into REMEDIES, or -1


class Kind(Record):
    """An anomaly kind, resolved for one rover."""

    flag: int
    duration_h: float
    detection_delay_h: float
    is_storm: bool
    loss_base: float
    loss_per_severity: float
    rise_h: float
    decay_h: float
    rule_count: int
    rules: Annotated[list[EffectRule], MAX_KIND_EFFECTS]


class Occurrence(Record):
    """NaN leaves a setting to the kind."""

    kind: int
    at_h: float
    severity: float
    duration_h: float
    detection_delay_h: float
    peak_tau: float
    rise_h: float
    decay_h: float


class TimedEffect(Record):
    change: Change
    amount: float
    start: int
    end: int
    anomaly: int
    remedy: int


class TimedAnomaly(Record):
    flag: int
    onset: int
    detection: int
    storm_end: int  # 0 if it is no storm


class Schedule(Record):
    anomaly_count: int
    effect_count: int
    anomalies: Annotated[list[TimedAnomaly], MAX_ANOMALIES]
    effects: Annotated[list[TimedEffect], MAX_ANOMALIES * MAX_KIND_EFFECTS]


class Faults(Record):
    next_change: int
    latest_detection: int
    # Bits, one for each anomaly.
    begun: int
    detected: int
    active: int
    remedied: Annotated[Array, np.int32, MAX_ANOMALIES]  # bits: the remedies done since its onset


@kernel
def given_or(value: float, default: float) -> float:
    return default if math.isnan(value) else value


@kernel
def schedule_anomaly(schedule: Schedule, climate: Climate, kind: Kind, occurrence: Occurrence) -> None:
    at_h, severity = occurrence.at_h, occurrence.severity
    end_h = at_h + given_or(occurrence.duration_h, kind.duration_h)
    anomaly = schedule.anomalies[schedule.anomaly_count]
    anomaly.flag, anomaly.onset, anomaly.storm_end = kind.flag, beats_in(at_h), 0
    anomaly.detection = beats_in(at_h + given_or(occurrence.detection_delay_h, kind.detection_delay_h))
    for index in range(kind.rule_count):
        rule, effect = kind.rules[index], schedule.effects[schedule.effect_count]
        copy_record(effect.change, rule.change)
        effect.amount = rule.fixed + rule.per_severity * severity
        effect.start = beats_in(at_h + rule.after_h)
        effect.end = beats_in(min(at_h + rule.after_h + rule.duration_h, end_h))
        effect.anomaly, effect.remedy = schedule.anomaly_count, rule.remedy
        schedule.effect_count += 1
    schedule.anomaly_count += 1
    if kind.is_storm:
        storm = climate.storms[climate.storm_count]
        climate.storm_count += 1
        storm.onset_h, storm.fading_h = at_h, end_h
        storm.rise_h = given_or(occurrence.rise_h, kind.rise_h)
        storm.decay_h = given_or(occurrence.decay_h, kind.decay_h)
        season = season_at(start_msd(climate) + (at_h + storm.rise_h) / SOL_H)
        clear_tau, peak_tau = usual_tau(climate, season.ls_deg), occurrence.peak_tau
        if math.isnan(peak_tau):
            loss = clip(kind.loss_base + kind.loss_per_severity * severity, 0.0, 1.0)
            peak_tau = tau_leaving(1 - loss, clear_tau, climate.latitude_rad, season)
        storm.extra_tau = max(peak_tau - clear_tau, 0.0)
        anomaly.storm_end = beats_in(end_h + _STORM_OVER_DECAYS * storm.decay_h)


@kernel
def apply_remedy(faults: Faults, remedy: int) -> None:
    """It works on every fault that has begun, noticed or not."""
    for index in range(MAX_ANOMALIES):
        if faults.active >> index & 1 and not faults.remedied[index] >> remedy & 1:
            faults.remedied[index] |= 1 << remedy
            faults.next_change = 0


@kernel
def update_faults(
    faults: Faults, schedule: Schedule, now: int, rated: Rover, actual: Rover, store: Store, seen: Readings
) -> None:
    """Make `actual` the rover as its faults leave it, file health reports, and raise the detected flags."""
    copy_record(actual, rated)
    parameters = view_as(actual, np.float64)
    seen.faults[:] = 0
    seen.remedies[:] = 0
    faults.next_change, faults.active = NEVER, 0
    for index in range(schedule.anomaly_count):
        anomaly, bit = schedule.anomalies[index], 1 << index
        report_mbit = rated.storage.health_report_mbit
        if _has_come(faults, anomaly.onset, now) and not faults.begun & bit:
            faults.begun |= bit
            put(store, rated.storage.capacity_mbit, Queue.CRITICAL.value, report_mbit, 0.0)
            store.unnoticed_mbit = min(store.unnoticed_mbit + report_mbit, store.queued_mbit[Queue.CRITICAL])
        if _has_come(faults, anomaly.detection, now) and not faults.detected & bit:
            faults.detected |= bit
            faults.latest_detection = now
            store.unnoticed_mbit = max(store.unnoticed_mbit - report_mbit, 0.0)
        if faults.begun & bit and not _has_come(faults, anomaly.storm_end, now):
            faults.active |= bit

    for index in range(schedule.effect_count):
        effect = schedule.effects[index]
        bit = 1 << effect.anomaly
        cleared = effect.remedy >= 0 and faults.remedied[effect.anomaly] >> effect.remedy & 1
        if not faults.begun & bit or cleared or _has_come(faults, effect.end, now):
            continue
        faults.active |= bit
        if faults.detected & bit and effect.remedy >= 0:
            seen.remedies[effect.remedy] = 1
        if _has_come(faults, effect.start, now):
            change, value = effect.change, effect.amount
            if change.operation == Operation.SCALE:
                value *= parameters[change.word]
            elif change.operation == Operation.ADD:
                value += parameters[change.word]
            if not math.isnan(value):  # scaling an unset parameter leaves it unset
                parameters[change.word] = clip(value, change.low, change.high)

    for index in range(schedule.anomaly_count):
        if (faults.active & faults.detected) >> index & 1:
            seen.faults[schedule.anomalies[index].flag] = 1


@kernel
def _has_come(faults: Faults, beat: int, now: int) -> bool:
    """If it has not, ask to be called again when it does."""
    if beat > now:
        faults.next_change = min(faults.next_change, beat)
    return beat <= now
