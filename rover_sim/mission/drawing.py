"""Drawing a fresh scenario in compiled code."""

import math
from datetime import date
from typing import Annotated, NamedTuple

import numpy as np

from rover_sim.core.chance import Stream, random_bits, uniform
from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Array, Record, copy_record
from rover_sim.mars.clock import SOL_H, STEP_BEATS, STEPS_PER_SOL, YEAR_SOLS, season_at
from rover_sim.mars.earth import earth_at
from rover_sim.mars.weather import season_of
from rover_sim.mission.recipe import MAX_CHOICES, Span
from rover_sim.mission.scenario import START_HOUR
from rover_sim.mission.setups import start_local_sol
from rover_sim.mission.state import Setup

_FIRST_SOL = math.floor(start_local_sol(date(2012, 1, 1), 0))
_YEARS = 9
_DATE_TRIES = 20_000


class Weights(Record):
    count: int
    cumulative: Annotated[Array, np.float64, MAX_CHOICES]


class Mix(Record):
    """A packed recipe."""

    rovers: Weights
    sites: Weights
    kinds: Weights
    counts: Weights
    count_values: Annotated[Array, np.int64, MAX_CHOICES]
    first_places: Annotated[Array, np.int64, MAX_CHOICES + 1]  # of each site's tiles
    severities: Annotated[list[Span], MAX_CHOICES]
    durations_h: Annotated[list[Span], MAX_CHOICES]
    instrument_counts: Annotated[Array, np.int64, MAX_CHOICES]  # of each rover
    ls_deg: Span
    critical_targets: Span
    battery_fraction: Span
    dust_factor: Span
    onset_h: Span
    deadline_after_h: Span
    detection_delay_scale: Span
    sols: float
    target_count: int
    reseeds: bool  # a listed setup gets a fresh seed


class Source(NamedTuple):
    """Where scenarios come from: `listed` if it has any, else `mixes[0]`."""

    mixes: Array
    columns: Array  # (site, season)
    listed: Array
    places: Array
    kinds: Array


@kernel
def _chosen(weights: Weights, chance: float) -> int:
    for index in range(weights.count - 1):
        if chance < weights.cumulative[index]:
            return index
    return weights.count - 1


@kernel
def _within(span: Span, chance: float) -> float:
    """Rounded, so that a drawn scenario reads well as YAML."""
    return min(max(np.rint((span.low + (span.high - span.low) * chance) * 100) / 100, span.low), span.high)


@kernel
def _chance(key: int, counter: int) -> float:
    return uniform(key, Stream.SCENARIO, counter)


@kernel
def draw_setup(setup: Setup, source: Source, seed: int, number: int, kinds_run: int = 1) -> None:
    """The `number`-th scenario of a seed. Each run of `kinds_run` numbers shares its kinds of anomaly."""
    mix = source.mixes[0]
    key = random_bits(seed, Stream.SCENARIO, number) >> 10  # few enough bits for a spreadsheet to keep
    if len(source.listed):
        copy_record(setup, source.listed[int(_chance(key, 0) * len(source.listed))])
        if mix.reseeds:
            setup.seed = key
        return
    site = _chosen(mix.sites, _chance(key, 0))
    first, last = mix.first_places[site], mix.first_places[site + 1]
    setup.seed, setup.place = key, first + int(_chance(key, 1) * (last - first))
    setup.rover = _chosen(mix.rovers, _chance(key, 2))
    setup.start_local_sol = _drawn_start(mix, key, source.places[setup.place].climate.longitude_turns)
    copy_record(setup.column, source.columns[site, season_of(setup.start_local_sol)])
    setup.sols, setup.step_beats, setup.ticks_per_sol = mix.sols, STEP_BEATS, STEPS_PER_SOL
    setup.battery_fraction = _within(mix.battery_fraction, _chance(key, 3))
    setup.dust_factor = _within(mix.dust_factor, _chance(key, 4))
    setup.tau = setup.deadline_h = setup.east_m = setup.north_m = setup.heading_deg = math.nan
    setup.critical_mbit, setup.target_count = 0.0, mix.target_count
    for index in range(mix.target_count):
        target = setup.targets[index]
        target.east_m, target.north_m, target.worth, target.critical = math.nan, math.nan, math.nan, 0
    wanted = mix.critical_targets
    marks = int(wanted.low + (wanted.high - wanted.low + 1) * _chance(key, 7)) if mix.target_count else 0
    for mark in range(marks):
        instruments = mix.instrument_counts[setup.rover]
        target = setup.targets[(int(_chance(key, 8) * 3) + mark) % mix.target_count]
        target.critical = (instruments > 0) << int(_chance(key, 10 + mark) * instruments)
    kinds_key = random_bits(seed, Stream.SCENARIO, number // kinds_run * kinds_run) >> 10
    _draw_anomalies(setup, mix, source.kinds, key, kinds_key)


@kernel
def _drawn_start(mix: Mix, key: int, longitude_turns: float) -> float:
    """A morning in the wanted season, clear of conjunction."""
    width_deg = max(mix.ls_deg.high - mix.ls_deg.low + 360 * (mix.ls_deg.high < mix.ls_deg.low), 1.0)
    local_sol = 0.0
    for attempt in range(_DATE_TRIES):
        local_sol = _FIRST_SOL + int(_chance(key, 100 + attempt) * _YEARS * YEAR_SOLS) + START_HOUR / 24
        start_msd = local_sol - longitude_turns
        season = season_at(start_msd)
        in_season = (season.ls_deg - mix.ls_deg.low) % 360 <= width_deg
        if in_season and not earth_at(start_msd, season).in_conjunction:
            end_msd = start_msd + mix.sols
            if not earth_at(end_msd, season_at(end_msd)).in_conjunction:
                break
    return local_sol


@kernel
def _draw_anomalies(setup: Setup, mix: Mix, kinds: Array, key: int, kinds_key: int) -> None:
    """Of different kinds, as far as the recipe has them."""
    wanted = mix.count_values[_chosen(mix.counts, _chance(kinds_key, 5))]
    setup.anomaly_count = taken = 0
    latest_h = 0.0
    for attempt in range(16 * wanted):
        counter = -8 * attempt - 8
        choice = _chosen(mix.kinds, _chance(kinds_key, counter))
        if taken >> choice & 1 or setup.anomaly_count == wanted:
            continue
        taken |= 1 << choice
        anomaly = setup.anomalies[setup.anomaly_count]
        setup.anomaly_count += 1
        anomaly.kind = setup.rover * mix.kinds.count + choice
        anomaly.at_h = _within(mix.onset_h, _chance(key, counter + 1))
        anomaly.severity = _within(mix.severities[choice], _chance(key, counter + 2))
        anomaly.duration_h = math.nan
        if not math.isnan(mix.durations_h[choice].low):
            anomaly.duration_h = _within(mix.durations_h[choice], _chance(key, counter + 3))
        scale = _within(mix.detection_delay_scale, _chance(key, counter + 4))
        anomaly.detection_delay_h = np.rint(100 * scale * kinds[anomaly.kind].detection_delay_h) / 100
        anomaly.peak_tau = anomaly.rise_h = anomaly.decay_h = math.nan
        latest_h = max(latest_h, anomaly.at_h)
    if setup.anomaly_count:
        deadline_h = np.rint(100 * (latest_h + _within(mix.deadline_after_h, _chance(key, 6)))) / 100
        setup.deadline_h = deadline_h if deadline_h < mix.sols * SOL_H else math.nan
