"""Every command and Python call, on a small input and a tenfold one: python -m benchmarks.tenfold [WORD...]

It prints Markdown tables, of only the rows that hold one of the words if any are given. `--seed` draws other
inputs. A row is first run once at its small size, so that nothing timed is a compilation.
"""

import argparse
import contextlib
import copy
import itertools
import math
import os
import shlex
import statistics
import tempfile
import time
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np

import rover_sim
from benchmarks.command_speed import write_rolling_terrain
from benchmarks.timing import timed
from rover_sim.bench.collecting import collect
from rover_sim.bench.datasets import Dataset
from rover_sim.bench.generating import generate
from rover_sim.mission.command import ACTIONS

TERRAIN_SEED = 4_000_000  # of no suite, and of no training or tuning
REPEAT_FOR_S = 4  # a row is repeated up to three times within this, and the median is kept
PLAIN_CONTROLLER = """
class Plain:
    def act(self, seen):
        return 3 if seen.allows(3) else 1
"""


class Inputs:
    """Files in the working folder, each made when first asked for. A method is a {field} of the rows."""

    def __init__(self, seed):
        self.seed = seed
        self.terrain_seeds = itertools.count(TERRAIN_SEED + 100_000 + 10_000 * seed, 1000)
        Path("recipe.yaml").write_text(f"{{extends: recovery, terrain_seed: {TERRAIN_SEED + 100 * seed}}}")
        Path("plain.py").write_text(PLAIN_CONTROLLER)
        for name in ("set", "record", "dataset", "terrain"):
            setattr(self, name, cache(getattr(self, name)))

    def n(self, count):
        return count

    def scenario(self, sols):
        fields = (
            f"rover: mmrtg, site: gale, start: 2014-02-01, sols: {sols}, seed: {TERRAIN_SEED + self.seed}"
        )
        return self._written(f"sols-{sols}.yaml", f"{{{fields}, targets: 16}}")

    def map(self, hectares):
        site = (
            f"{{terrain: {self.terrain()}, latitude_deg: 0, longitude_deg: 0, size_m: {_side_m(hectares)}}}"
        )
        return self._written(f"map-{hectares}.yaml", f"{{site: {site}, seed: {self.seed}}}")

    def ground(self, hectares):
        site = f"{{extends: gusev, size_m: {_side_m(hectares)}}}"
        return self._written(f"ground-{hectares}.yaml", f"{{site: {site}, seed: {self.seed}}}")

    def terrain(self):
        write_rolling_terrain(Path("terrain.tif"), 4250)
        return "terrain.tif"

    def sketch(self, length_m):
        rows = (f"{each:.2f},{2 * math.sin(each / 5):.2f}" for each in np.linspace(0, length_m, 5 * length_m))
        return self._written(f"sketch-{length_m}.csv", "\n".join(["east_m,north_m", *rows]))

    def set(self, count):
        generate(f"set-{count}", count, self.seed, "recipe.yaml")
        return f"set-{count}"

    def record(self, sols):
        rover_sim.save_record(rover_sim.fly(self.scenario(sols)), f"record-{sols}")
        return f"record-{sols}"

    def dataset(self, flights):
        collect(f"dataset-{flights}", self.set(flights // 2), ["flight-rules", "greedy"])
        return f"dataset-{flights}"

    def curriculum(self, updates):
        stages = {
            "cloning": f"scenarios: {updates // 4}, updates: {updates}",
            "preference": f"scenarios: {updates // 2}, pairs: {updates}, updates: {updates}",
            "recovery": f"scenarios: {updates // 2}, updates: {updates}",
        }
        text = "".join(f"{name}: {{{settings}}}\n" for name, settings in stages.items())
        return self._written(f"curriculum-{updates}.yaml", f"extends: quick\n{text}")

    def _written(self, name, text):
        Path(name).write_text(text, encoding="utf-8")
        return name


def _side_m(hectares):
    return round(100 * math.sqrt(hectares))


class Row(NamedTuple):
    what: object  # a command's arguments, or a function that prepares a call
    small: int = 0  # none, for work that has no size
    unit: str = ""


def _runs(*controllers):
    return [Row(f"run {{scenario}} -c {each}", 5, "sols") for each in controllers]


def _benches(small, *controllers):
    return [Row(f"bench {{set}} -c {each} --out {{out}}", small, "scenarios") for each in controllers]


COMMANDS = [
    *map(Row, ("--help", "list", "schema", "forecast", "laws")),
    Row("check {map}", 100, "hectares"),
    Row("check {ground}", 100, "hectares"),
    *_runs("flight-rules", "plain.py:Plain", "greedy+filter", "lookahead", "dt", "noisy+copilot"),
    *_runs("moderl", "diffusion", "pacman"),
    Row("run {scenario} --out {out}", 50, "sols"),
    Row("replay {record} --verify", 50, "sols"),
    Row("replay {record} --geojson {out}.json", 50, "sols"),
    Row("replay {record} --video {out}.mp4 --seconds 3", 5, "sols"),
    Row("generate recipe.yaml --count {n} --out {out}", 500, "scenarios"),
    Row("generate recipe.yaml --count {n} --telemetry --out {out}", 100, "scenarios"),
    Row("export {set}:7", 500, "scenarios"),
    *_benches(500, "flight-rules", "greedy+filter", "noisy+copilot"),
    *_benches(100, "plain.py:Plain", "plain.py:Plain+filter", "lookahead", "dt"),
    *_benches(10, "moderl", "diffusion", "pacman"),
    Row("stress recipe.yaml -c flight-rules --missions {n} --out {out}", 800, "missions"),
    Row("stress recipe.yaml -c plain.py:Plain --missions {n} --out {out}", 100, "missions"),
    Row("interventions {set} -c noisy+filter --missions {n} --out {out}", 100, "scenarios"),
    Row("collect {set} -c flight-rules --out {out}", 100, "scenarios"),
    Row("label {dataset} --operator cautious --pairs {n} --out {out}.json", 20, "flights"),
    Row("steer nominal --sketch {sketch} --picture {out}.png", 6, "metres"),
    Row("train flight-rules {set} --rounds 1 --out {out}", 50, "scenarios"),
    Row("train dt {curriculum} --out {out}", 40, "updates a stage"),
    Row("train adapt {dataset} --out {out}", 20, "flights"),
    Row("train clone {dataset} --pilot greedy --out {out}", 20, "flights"),
    Row("train copilot --steps {n} --out {out}", 100_000, "steps"),
    Row("train pacman --missions {n} --out {out}", 4, "missions"),
    Row("train moderl {set} --steps 20 --out {out}", 10, "scenarios"),
    Row("train diffusion --steps {n} --maps 8 --out {out}", 20, "updates"),
    Row("train act --steps {n} --maps 8 --out {out}", 20, "updates"),
]


def loading(inputs, sols):
    """`load_scenario`"""
    return partial(rover_sim.load_scenario, inputs.scenario(sols))


def flying(inputs, sols):
    """`fly`, and so `Mission.step`"""
    return partial(rover_sim.fly, rover_sim.load_scenario(inputs.scenario(sols)))


def rewinding(inputs, sols):
    """`snapshot`, a deep copy of it, and `restore`"""
    mission = rover_sim.fly(inputs.scenario(sols))
    return lambda: mission.restore(copy.deepcopy(mission.snapshot()))


def saving(inputs, sols):
    """`save_record`"""
    return partial(rover_sim.save_record, rover_sim.fly(inputs.scenario(sols)), "saved", overwrite=True)


def opening(inputs, sols):
    """`load_record`"""
    return partial(rover_sim.load_record, inputs.record(sols))


def forecasting(inputs, sols):
    """`forecast`"""
    days = [date(2015, 1, 1) + timedelta(inputs.seed + sol) for sol in range(sols)]
    return lambda: [rover_sim.forecast("gusev", date=day) for day in days]


def measuring(inputs, sols):
    """`measure_window`"""
    fault = {"kind": "power_anomaly", "at_h": 10, "severity": 0.9}
    scenario = rover_sim.load_scenario(inputs.scenario(sols), rover="solar", targets=4, anomalies=[fault])
    return partial(rover_sim.measure_window, scenario)


def listing(inputs, count):
    """`load_set`, and `scenario` of every row"""
    folder = inputs.set(count)
    return lambda: list(map(rover_sim.load_set(folder).scenario, range(count)))


def batching(inputs, count):
    """`Fleet`, made and flown by `flight-rules`"""
    scenarios = list(map(rover_sim.load_set(inputs.set(count)).scenario, range(count)))

    def run():
        fleet, controller = rover_sim.Fleet(scenarios), rover_sim.load_controller("flight-rules")
        seen = fleet.observe()
        while not fleet.done.all():
            seen = fleet.step(controller.act_batch(seen))

    return run


def making(inputs, tiles):
    """`gymnasium.make`, on new ground"""
    recipe = {"extends": "recipe.yaml", "tiles": tiles, "terrain_seed": next(inputs.terrain_seeds)}
    return partial(gymnasium.make, "RoverSim/Mission-v0", recipe=recipe)


def stepping(inputs, steps):
    """`gymnasium.make` on ground already made, then random steps"""
    actions = np.random.default_rng(inputs.seed).integers(ACTIONS, size=steps).tolist()

    def run():
        env = gymnasium.make("RoverSim/Mission-v0", recipe="recipe.yaml")
        env.reset(seed=inputs.seed)
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return run


def _vector_steps(make, inputs, count):
    actions = np.random.default_rng(inputs.seed).integers(ACTIONS, size=(500, count))

    def run():
        envs = make(count, recipe="recipe.yaml")
        envs.reset()
        for row in actions:
            envs.step(row)
        envs.close()

    return run


def vector_stepping(inputs, count):
    """`gymnasium.make_vec` likewise, then 500 random steps"""
    return _vector_steps(partial(gymnasium.make_vec, "RoverSim/Mission-v0"), inputs, count)


def adapter_stepping(inputs, count):
    """`MissionVecEnv` likewise, then 500 random steps"""
    from rover_sim.envs.sb3 import MissionVecEnv

    return _vector_steps(MissionVecEnv, inputs, count)


def reading(inputs, flights):
    """`Dataset.read`"""
    folder = inputs.dataset(flights)
    return lambda: list(Dataset(folder).read())


CALLS = [
    *(Row(each, 50, "sols") for each in (loading, flying, rewinding, saving, opening, forecasting)),
    Row(measuring, 5, "sols"),
    Row(listing, 100, "scenarios"),
    Row(batching, 100, "missions"),
    Row(making, 64, "tiles"),
    Row(stepping, 10_000, "steps"),
    Row(vector_stepping, 100, "missions"),
    Row(adapter_stepping, 100, "missions"),
    Row(reading, 20, "flights"),
]


class _Fields(dict):
    def __init__(self, fill):
        self.fill = fill

    def __missing__(self, name):
        return self.fill(name)


def name_of(row):
    if callable(row.what):
        return row.what.__doc__
    shown = _Fields(lambda name: name.upper())
    # Only for `run` is the folder a choice.
    words = row.what if row.what.startswith("run ") else row.what.removesuffix(" --out {out}")
    return f"`rover {words.format_map(shown)}`"


def once(row, inputs, size):
    """Seconds, and for a command its peak megabytes."""
    if callable(row.what):
        call, start = row.what(inputs, size), time.perf_counter()
        call()
        return time.perf_counter() - start, None
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        fields = _Fields(lambda name: f"{scratch}/out" if name == "out" else getattr(inputs, name)(size))
        return timed(*shlex.split(row.what.format_map(fields)))[:2]


def measured(row, inputs, size):
    runs = [once(row, inputs, size)]
    while len(runs) < 3 and (len(runs) + 1) * runs[0][0] < REPEAT_FOR_S:
        runs.append(once(row, inputs, size))
    return statistics.median(seconds for seconds, _ in runs), runs[0][1]


def shown(seconds):
    if seconds < 0.0995:
        return f"{1e3 * seconds:.2g} ms"
    return f"{seconds:.{1 if seconds >= 1 else 2}f} s"


def print_table(heading, rows, inputs):
    has_memory = any(isinstance(row.what, str) for row in rows)
    print(f"\n| {heading} | Small input | Small | Tenfold | Growth |{' Memory (MB) |' * has_memory}")
    print(f"|---|---|---:|---:|---:|{'---:|' * has_memory}")
    for row in rows:
        once(row, inputs, row.small)
        small_s, megabytes = measured(row, inputs, row.small)
        cells = ["", shown(small_s), "", ""]
        if row.small:
            large_s, megabytes = measured(row, inputs, 10 * row.small)
            cells = [f"{row.small:,} {row.unit}", shown(small_s), shown(large_s), f"{large_s / small_s:.1f}"]
        memory = f" {megabytes:,.0f} |" if has_memory else ""
        print(f"| {name_of(row)} | {' | '.join(cells)} |{memory}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=2)
    asked = parser.parse_args()
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        inputs = Inputs(asked.seed)
        for heading, rows in (("Command", COMMANDS), ("Python call", CALLS)):
            if chosen := [row for row in rows if any(word in name_of(row) for word in asked.words or [""])]:
                print_table(heading, chosen, inputs)


if __name__ == "__main__":
    main()
