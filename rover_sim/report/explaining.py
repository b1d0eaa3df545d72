"""Why a mission ended as it did, in a few sentences drawn from its record."""

from itertools import dropwhile

import numpy as np

from rover_sim.mars.clock import SOL_H, season_at
from rover_sim.mars.earth import earth_at
from rover_sim.mission.events import ENDINGS, spoken
from rover_sim.mission.record import FlightRecord
from rover_sim.mission.state import Cause
from rover_sim.rover.power import Load


def verdict(outcome: dict[str, object]) -> str:
    if outcome["cause"] == "in_progress":
        return "In progress"
    return (
        "Recovered" if outcome["recovered"] else "Survived, not recovered" if outcome["survived"] else "Lost"
    )


def explain(record: FlightRecord) -> list[str]:
    cause, end_h = Cause[record.outcome["cause"].upper()], record.telemetry["time_h"][-1]
    ending = ENDINGS.get(cause, "The flight is unfinished")
    sentences = [f"{ending}, after {end_h:.1f} h ({record.outcome['sols']:.1f} sols)."]
    sentences += [*_anomalies(record), *_responses(record), _physical_cause(record, cause)]
    if record.outcome["survived"]:
        sentences += _critical_data(record)
    return sentences + _conjunction(record)


def _anomalies(record: FlightRecord) -> list[str]:
    times_h = {event.message: event.time_h for event in reversed(record.events)}
    sentences = []
    for name in dict.fromkeys(
        spoken(each["kind"]["name"]).capitalize() for each in record.summary["scenario"]["anomalies"]
    ):
        if f"{name} began" in times_h:
            detected_h, over_h = times_h.get(f"{name} detected"), times_h.get(f"{name} is over")
            noticed = "was never detected" if detected_h is None else f"was detected at {detected_h:.1f} h"
            ended = "lasted to the end" if over_h is None else f"was over at {over_h:.1f} h"
            sentences.append(
                f"The {name.lower()} began at {times_h[f'{name} began']:.1f} h, {noticed} and {ended}."
            )
    return sentences


def _responses(record: FlightRecord) -> list[str]:
    """The first use of each remedy once an anomaly had begun."""
    first_h: dict[str, float] = {}
    for event in dropwhile(lambda event: event.kind != "onset", record.events):
        if event.kind == "remedy":
            first_h.setdefault(event.message.lower(), event.time_h)
    done = " and ".join(f"{message} at {time_h:.1f} h" for message, time_h in first_h.items())
    return [f"The rover {done}."] if done else []


def _conjunction(record: FlightRecord) -> list[str]:
    dates = record.summary["start_msd"] + np.arange(0, record.outcome["sols"], 0.25)
    hidden = [earth_at(msd, season_at(msd)).in_conjunction for msd in dates]
    if not any(hidden):
        return []
    return [f"Earth was behind the Sun, with no link, for {'all' if all(hidden) else 'part'} of the mission."]


def _physical_cause(record: FlightRecord, cause: Cause) -> str:
    data, outcome = record.telemetry, record.outcome
    sol_ago = int(np.searchsorted(data["time_h"], data["time_h"][-1] - SOL_H))
    lately = {name: values[-1] - values[sol_ago] for name, values in data.items()}
    period = "In its last sol" if sol_ago else "Since the start"
    if cause in (Cause.BATTERY_EXHAUSTED, Cause.DOOMED):
        loads_wh = {spoken(load.name): lately[f"{load.name.lower()}_wh"] for load in Load}
        largest = " and ".join(
            f"{name} ({loads_wh[name]:.0f} Wh)" for name in sorted(loads_wh, key=loads_wh.__getitem__)[:-3:-1]
        )
        left = (
            f" It ended with {data['battery_fraction'][-1]:.0%} of its battery usable and the electronics at"
            f" {data['electronics_c'][-1]:.0f} °C."
        )
        return (
            f"{period} it generated {lately['array_wh'] + lately['generator_wh']:.0f} Wh, under an opacity of"
            f" up to {data['tau'][sol_ago:].max():.1f}, and used {sum(loads_wh.values()):.0f} Wh, most of all"
            f" for {largest}.{left * (cause == Cause.DOOMED)}"
        )
    if cause in (Cause.TOO_COLD, Cause.TOO_HOT):
        return (
            f"The electronics reached {data['electronics_c'][-1]:.0f} °C with the air at"
            f" {data['air_c'][-1]:.0f} °C. {period} the heaters used {lately['heaters_wh']:.0f} Wh."
        )
    if cause == Cause.EMBEDDED:
        firm = np.flatnonzero(data["sinkage_radii"] < 0.3)
        since = firm[-1] if len(firm) else 0
        spun_m, gained_m = (data[name][-1] - data[name][since] for name in ("wheel_travel_m", "odometer_m"))
        return (
            f"From {data['time_h'][since]:.1f} h its wheels turned through {spun_m:.0f} m to gain"
            f" {gained_m:.1f} m, and sank {data['sinkage_radii'][-1]:.1f} wheel radii."
        )
    if cause == Cause.TIPPED_OVER:
        return f"It drove onto ground that tilted it by {data['tilt_deg'][-1]:.0f}°."
    return (
        f"The battery was lowest at {data['time_h'][data['battery_fraction'].argmin()]:.1f} h, with"
        f" {outcome['lowest_battery_fraction']:.0%} usable, and the electronics stayed between"
        f" {outcome['coldest_c']:.0f} and {outcome['hottest_c']:.0f} °C."
    )


def _critical_data(record: FlightRecord) -> list[str]:
    data, scenario = record.telemetry, record.summary["scenario"]
    deadline_h = scenario["deadline_h"] or scenario["sols"] * SOL_H
    due = f"the deadline was {deadline_h:.1f} h"
    arrivals_h = [event.time_h for event in record.events if event.kind == "critical_delivered"]
    if record.outcome["recovered"]:
        return [f"All critical data was on Earth by {arrivals_h[-1]:.1f} h; {due}."] if arrivals_h else []
    if record.outcome["cause"] == "in_progress":
        return []
    names = [each["name"] for each in scenario["rover"]["instruments"]]
    unmade = [
        f"{spoken(name)} of target {index}"
        for index, (wanted, target) in enumerate(
            zip(scenario["targets"] or (), record.summary["targets"], strict=False)
        )
        for name in wanted["critical"]
        if not target["uses"][names.index(name)]
    ]
    if unmade:
        return [f"It never made a critical product: {', '.join(unmade)}."]
    if data["critical_mbit"][-1] > 0:
        behind = (
            f", behind {data['backlog_mbit'][-1]:.0f} Mbit of backlog" if data["backlog_mbit"][-1] else ""
        )
        return [f"{data['critical_mbit'][-1]:.1f} Mbit of critical data never left the rover{behind}."]
    late = (
        f"reached Earth at {arrivals_h[-1]:.1f} h"
        if record.outcome["critical_latency_h"] is not None
        else "had not reached Earth by the end"
    )
    return [f"The last critical data {late}; {due}."]
