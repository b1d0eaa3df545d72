"""What the tests of whole missions share: small scenarios, random commands, and ways to fly them."""

import numpy as np

from rover_sim import Action, Command, Mission, load_scenario
from rover_sim.mission.readings import ANOMALY_KINDS

ROVERS = ("solar", "mmrtg")
SITES = ("meridiani", "gusev", "gale", "jezero")
BOULDER_FIELD = {"extends": "gusev", "size_m": 96, "rock_abundance": 0.15, "median_slope_deg": 2}
NOON = "2018-05-31T07:00"  # at Meridiani


def small_scenario(**changes):
    """A sol on a small map, starting at noon so that the actuators are warm."""
    usual = {"site": {"extends": "meridiani", "size_m": 96}, "start": NOON, "sols": 1, "seed": 1}
    return load_scenario(usual | changes)


def with_anomaly(kind, at_h=0, settings=None, **changes):
    return Mission(small_scenario(anomalies=[{"kind": kind, "at_h": at_h} | (settings or {})], **changes))


def random_scenario(seed, rover):
    rng = np.random.default_rng(seed)
    anomalies = [
        {
            "kind": kind,
            "at_h": rng.uniform(0, 12),
            "severity": rng.uniform(),
            "duration_h": rng.uniform(2, 60),
        }
        for kind in rng.choice(ANOMALY_KINDS, rng.integers(4)).tolist()
    ]
    # Little storage brings evictions, and a battery that may be large lets a reckless mission run long.
    changes = {"storage": {"capacity_mbit": rng.choice([60.0, 400.0, 4000.0])}}
    # Instruments that work from anywhere make products even when the commands are random.
    changes["instruments"] = ["context_image", "spectrometer"] + [
        {"name": name, "range_m": 200, "duration_min": 20} for name in ("microscope", "drill")
    ]
    if rng.uniform() < 0.5:
        changes["battery"] = {"capacity_wh": 20_000}
    return load_scenario(
        {
            "rover": {"extends": rover} | changes,
            "site": BOULDER_FIELD if seed % 5 == 4 else {"extends": SITES[seed % 5], "size_m": 96},
            "start": f"{rng.integers(2015, 2025)}-{rng.integers(1, 13):02}-15",
            "sols": 2,
            "seed": seed,
            "battery_fraction": rng.uniform(0.3, 1),
            "critical_mbit": rng.choice([0.0, 30.0]),
            "ticks_per_sol": int(rng.choice([96, 96, 384])),
            "targets": [{"critical": "context_image"}, {}, {}],
            "anomalies": anomalies,
        }
    )


def random_command(rng, seen):
    """Any action, allowed or not; drives of every manner; short steps; and links, so that data moves."""
    step_s = rng.uniform(1, 900) if rng.uniform() < 0.3 else None
    how = {"blind": rng.uniform() < 0.6, "reverse": rng.uniform() < 0.2, "step_s": step_s}
    how |= {"speed_fraction": rng.choice([0, 0.3, 1, 1]), "slip_limit": rng.choice([0.4, 1])}
    places = rng.uniform(-30, 30, (3, 2)) + np.array([seen.east_m, seen.north_m])
    choices = [
        Command.drive(rng.uniform(0, 360), **how),
        Command.drive_to(*places[0], **how),
        Command.follow(places, **how),
        Command.drive_to_target(**how),
        *2 * [Command.observe(int(rng.integers(4)), step_s=step_s)],
        *2 * [Command("sleep", step_s=step_s)],
        Command("direct", step_s=step_s),
        *4 * [Command.from_action(rng.integers(len(Action)))],
    ]
    return (
        Command("relay", step_s=step_s) if seen.allows(Action.RELAY) else choices[rng.integers(len(choices))]
    )


def fly_at_random(scenario):
    """The finished mission and its commands."""
    rng, mission, commands = np.random.default_rng(scenario.seed), Mission(scenario), []
    seen = mission.observe()
    while not mission.done:
        commands.append(random_command(rng, seen))
        seen = mission.step(commands[-1])
    return mission, commands


def repeat(mission, command, steps, until=lambda seen: False):
    """The last observation after this many steps, at the mission's end, or when one says to stop."""
    seen = mission.observe()
    for _ in range(steps):
        if mission.done or until(seen := mission.step(command)):
            break
    return seen


def until(mission, command, reached):
    """Fails if the mission ends first."""
    seen = mission.observe()
    while not reached(seen):
        seen = mission.step(command)
    return seen


def last(mission, channel):
    return mission.telemetry[channel][-1]
