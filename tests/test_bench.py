"""`rover bench`: fairness, statistics, and controllers that misbehave."""

import html
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster

from rover_sim import InputError, fly, load_set
from rover_sim.bench.benchmarking import bench
from rover_sim.bench.episodes import ControllerFailure
from rover_sim.bench.statistics import summarise
from rover_sim.bench.supervising import Supervisor
from rover_sim.bench.workers import Workers
from rover_sim.cli.app import app
from rover_sim.control.controller import controller_seed
from rover_sim.recovery.sets import suites
from tests.batches import rover_json

BASELINES = ["random", "greedy", "safe-mode", "flight-rules"]
UNRULY = """
import os, time
import numpy as np
from rover_sim import Action, BatchController

class Unruly:
    def __init__(self):
        self.steps = 0

    def reset(self, seed):
        self.fate = FATES.get(seed)

    def act(self, observation):
        self.steps += 1
        assert (self.steps == 1) == (observation.time_h == 0)
        if self.steps == 5:
            print("chatter")
            if self.fate == "raise":
                raise ValueError("<b>oops</b>")
            if self.fate == "hang":
                time.sleep(600)
            if self.fate == "crash":
                os._exit(3)
            if self.fate == "nonsense":
                return "north"
        self.interventions = 48
        return Action.SLEEP

class Batched(BatchController):
    def reset_batch(self, seeds):
        self.doomed = any(FATES.get(seed) == "raise" for seed in seeds.tolist())

    def act_batch(self, observations):
        assert not self.doomed
        return np.full(len(observations), Action.SLEEP)
"""
STUCK = """
import time
from rover_sim import BatchController

class Stuck(BatchController):
    def act_batch(self, observations):
        print("thinking")
        time.sleep(600)
"""
FEW = """
from rover_sim import BatchController

class Few(BatchController):
    shard_episodes = {count}

    def act_batch(self, observations):
        self.interventions = len(observations)
        return [0] * len(observations)
"""
COMPILING = """
import time
from numba import njit
from numba.extending import overload

def slow(): ...

@overload(slow)
def _compile_slow():
    time.sleep(1)
    return lambda: 1

class Compiling:
    decide = staticmethod(njit(lambda: slow()))

    def act(self, observation):
        return self.decide()
"""
RESTLESS = """
class Restless:
    def act(self, observation):
        with open(__file__, "a") as file:
            file.write("#")
        return 0
"""


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    return folder, bench("smoke", BASELINES, folder, workers=Workers(1))


def test_baselines_rank_as_expected(baselines):
    rows = baselines[1]["controllers"]
    assert list(rows)[0::3] == ["flight-rules", "random"]
    assert rows["greedy"]["recovered"] == pytest.approx(0.3)
    assert rows["greedy"]["survival_violation_h"] > rows["safe-mode"]["survival_violation_h"]
    for row in rows.values():
        assert row["episodes"] == 20 and row["intervention_rate"] == 0 and row["decision_us"] > 0


def test_an_episode_is_the_flight_that_its_replay_command_gives(baselines, capsys):
    episodes = pq.read_table(baselines[0] / "episodes.parquet").to_pylist()
    digests = {(each["run"], each["id"]): each["digest"] for each in episodes}
    commands = re.findall(r"<code>rover (run smoke:.*?)</code>", (baselines[0] / "report.html").read_text())
    assert len(commands) >= 10
    for command in commands[::5]:
        words = shlex.split(html.unescape(command))
        flight = rover_json(capsys, *words)
        assert not flight["recovered"]
        assert flight["digest"] == digests[words[3], int(words[1].removeprefix("smoke:"))]


def test_workers_and_dask_give_the_same_benchmark(baselines, tmp_path, monkeypatch):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    monkeypatch.setattr("rover_sim.report.benchmark.write_bench_report", lambda *_: None)  # it is slow
    with LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        for index, workers in enumerate((Workers(2), Workers(cluster=cluster.scheduler_address))):
            summary = bench("smoke", BASELINES, tmp_path / str(index), workers=workers)
            assert (summary["digest"], summary["pairs"]) == (baselines[1]["digest"], baselines[1]["pairs"])

        monkeypatch.chdir(tmp_path)  # where the cluster's worker is not
        Path("limits.yaml").write_text("morning_battery: 0.9")
        tuned = ["flight-rules,thresholds=limits.yaml"]
        assert (
            bench("smoke", tuned, "far", workers=workers)["digest"] == bench("smoke", tuned, "near")["digest"]
        )


def test_a_controller_may_ask_for_smaller_shards(write, rover):
    write("few.py", FEW.format(count=7))
    bench("smoke", ["few.py:Few"], "out", workers=Workers(1))
    assert pq.read_table("out/episodes.parquet")["interventions"].to_pylist() == [7] * 14 + [6] * 6
    write("none.py", FEW.format(count=0))
    assert "shard_episodes must be from 1" in rover("bench", "smoke", "-c", "none.py:Few", "--out", "no").err


def test_compiling_does_not_count_against_the_time_limit(write):
    write("compiling.py", COMPILING)
    catalog, setups = load_set("smoke").part(0, 1).packed()
    with Supervisor("compiling.py:Compiling", str(Path.cwd()), 0.5) as supervisor:
        assert supervisor.fly(catalog, setups)["steps"][0] > 1


def test_a_controller_that_misbehaves_fails_only_those_episodes(tmp_path, capsys):
    seeds = [controller_seed(seed) for seed in load_set("smoke").table["seed"].to_pylist()]
    fates = {2: "raise", 5: "hang", 9: "crash", 11: "nonsense"}
    path = tmp_path / "unruly.py"
    path.write_text(f"FATES = { {seeds[number]: fate for number, fate in fates.items()} }\n{UNRULY}")
    names = [f"{path}:Unruly", f"{path}:Batched"]
    options = ("--time-limit", 1, "--workers", 1, "--out", tmp_path / "out")
    rows = rover_json(capsys, "bench", "smoke", "-c", names[0], "-c", names[1], *options)["controllers"]
    assert [rows[name]["controller_failures"] for name in names] == [4, 1]
    assert 0.09 < rows[names[0]]["intervention_rate"] < 0.3

    episodes = pq.read_table(tmp_path / "out" / "episodes.parquet").to_pylist()
    failed = {each["id"]: each for each in episodes[:20] if each["failure"]}
    causes = {
        2: "controller_error",
        5: "controller_timeout",
        9: "controller_crash",
        11: "controller_nonsense",
    }
    assert {number: each["cause"] for number, each in failed.items()} == causes
    assert not any(each["survived"] or each["recovered"] or each["science"] for each in failed.values())
    assert "ValueError: <b>oops</b> (unruly.py, line" in failed[2]["failure"]
    assert "<b>oops" not in (tmp_path / "out" / "report.html").read_text()
    assert all(
        episodes[number]["digest"] == episodes[20 + number]["digest"]
        for number in range(20)
        if number not in fates
    )

    path.write_text(path.read_text() + "# edited\n")
    with pytest.raises(InputError, match="different controller source"):
        bench("smoke", names, tmp_path / "out", 1)


def test_a_batch_that_hangs_is_soon_given_up_and_what_it_printed_is_kept(tmp_path, monkeypatch, capfd):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (tmp_path / "stuck.py").write_text(STUCK)
    with (
        Supervisor("stuck.py:Stuck", str(tmp_path), 0.05) as supervisor,
        pytest.raises(ControllerFailure, match=r"within 0\.5 s"),
    ):
        supervisor.fly(*load_set("smoke").packed())
    printed = capfd.readouterr().err
    assert "thinking" in printed and "stuck.py:Stuck failed a batch" in printed


def test_an_edit_is_noticed_in_a_file_that_only_imports_its_class_and_during_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    few = load_set("smoke").part(0, 1)
    Path("front.py").write_text("from autonomy.baselines.simple import Greedy\n")
    bench(few, ["front.py:Greedy"], "first")
    Path("front.py").write_text("from autonomy.baselines.simple import Greedy  # edited\n")
    with pytest.raises(InputError, match="different controller source"):
        bench(few, ["front.py:Greedy"], "first")

    Path("restless.py").write_text(RESTLESS)
    with pytest.raises(InputError, match=r"restless\.py: changed during the benchmark"):
        bench(few, ["restless.py:Restless"], "second")
    assert not Path("second").exists()


def test_a_set_with_a_suites_name_is_not_mistaken_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(suites()["sand-v1"], "smoke")
    assert len(load_set("./smoke")) == len(load_set(Path("smoke"))) == 100
    with pytest.raises(InputError, match="both a shipped suite and a set"):
        load_set("smoke")


def test_a_long_label_leaves_room_for_the_figures_and_stays_text(tmp_path, capsys):
    label = "<i>[red]$x$ " + "long " * 30
    app(["bench", "smoke", "-c", f"greedy,label={label}", "--out", str(tmp_path)], standalone_mode=False)
    assert re.search(r"1\. <i>\[red\]\$x\$ long +30\.0 \(", capsys.readouterr().out)
    assert "<i>" not in (tmp_path / "report.html").read_text()


def test_the_controller_in_the_docs_is_benchmarked_with_the_command_in_the_docs(
    tmp_path, monkeypatch, capsys
):
    page = (Path(__file__).parents[1] / "docs" / "benchmarking.md").read_text()
    source = re.search(r"```python\n(.*?)```", page, re.S)[1]
    assert len(source.splitlines()) <= 15
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(source)
    command = shlex.split(re.search(r"rover (bench .*mine\.py.*)", page)[1])
    row = rover_json(capsys, *command, "--workers", 1)["controllers"]["mine.py:Careful"]
    assert row["controller_failures"] == 0 and row["science"] > 1
    flights = [fly(load_set("smoke").scenario(number), "mine.py:Careful").outcome for number in range(20)]
    assert row["science"] == pytest.approx(np.mean([flight.science for flight in flights]))


@pytest.mark.parametrize(
    ("suite", "controllers", "message"),
    [
        ("smoek", ["greedy"], "did you mean smoke"),
        ("smoke", ["gredy"], "did you mean greedy"),
        ("smoke", ["greedy", "greedy"], "named twice"),
        ("smoke", ["flight-rules,relay_battery=7"], "relay_battery"),
        ("smoke", ["absent.py:Thing"], "cannot import"),
        ("smoke", ["greedy", "argparse:Namespace"], "has no act"),
        ("smoke", ["greedy,label="], "label is empty"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, suite, controllers, message):
    with pytest.raises(InputError, match=message):
        bench(suite, controllers, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def summary_of(baselines, runs, seed=0):
    """`runs` holds a label and the columns to set, for each made-up run."""
    count = len(runs[0][1]["recovered"])
    template = pq.read_table(baselines[0] / "episodes.parquet").take(np.zeros(count, int)).to_pydict()
    defaults = {"survived": np.ones(count, bool), "science": np.zeros(count)}
    tables = [
        pa.table(template | defaults | columns | {"controller": [label] * count}) for label, columns in runs
    ]
    return summarise(pa.concat_tables(tables), count, seed)


def test_a_tie_is_settled_by_the_next_measure(baselines):
    recovered = np.arange(400) < 300
    one_more = np.arange(400) < 301
    runs = [
        ("rich", {"recovered": recovered, "science": np.full(400, 2.0)}),
        ("lucky", {"recovered": one_more}),
        ("twin", {"recovered": one_more}),
        ("sure", {"recovered": np.arange(400) < 320, "survived": np.arange(400) < 320}),
    ]
    summary = summary_of(baselines, runs)
    assert {label: row["rank"] for label, row in summary["controllers"].items()} == {
        "sure": 1,
        "rich": 2,
        "lucky": 3,
        "twin": 3,
    }
    assert [pair["decided_by"] for pair in summary["pairs"][:4]] == ["science", "science", "recovered", None]
    # Only pairing can tell these two apart: their own intervals overlap.
    assert (
        summary["controllers"]["sure"]["recovered_interval"][0]
        < summary["controllers"]["rich"]["recovered_interval"][1]
    )


@pytest.mark.parametrize(("count", "ahead", "winner"), [(1, 1, None), (20, 4, None), (20, 7, "a")])
def test_a_few_scenarios_decide_nothing(baselines, count, ahead, winner):
    """Four tosses of a coin all fall one way 12 % of the time, and seven 2 %."""
    won = np.arange(count) < ahead
    runs = [("a", {"recovered": won, "science": 1.0 * won * (count == 1)}), ("b", {"recovered": won & False})]
    assert summary_of(baselines, runs)["pairs"][0]["winner"] == winner


def test_a_loser_never_shares_its_winners_rank(baselines):
    """`rich` beats `safe` on science and `safe` beats `rash` on survival, but `rich` and `rash` tie."""
    recovered, number = np.zeros(100, bool), np.arange(100)
    runs = [
        ("rich", {"recovered": recovered, "survived": number < 97, "science": np.ones(100)}),
        ("safe", {"recovered": recovered}),
        ("rash", {"recovered": recovered, "survived": number < 94, "science": np.ones(100)}),
    ]
    summary = summary_of(baselines, runs)
    assert [pair["winner"] for pair in summary["pairs"]] == ["rich", None, "safe"]
    assert [row["rank"] for row in summary["controllers"].values()] == [1, 2, 3]


def test_intervals_match_theory_and_their_seed(baselines):
    science = np.random.default_rng(1).normal(10, 2, 1000)
    runs = [("a", {"recovered": np.ones(1000, bool), "science": science})]
    row = summary_of(baselines, runs)["controllers"]["a"]
    reach = 1.96 * science.std() / np.sqrt(1000)
    assert row["science_interval"] == pytest.approx(
        [science.mean() - reach, science.mean() + reach], abs=0.1 * reach
    )
    assert row["recovered_interval"] == pytest.approx([1000 / (1000 + 1.96**2), 1], abs=1e-5)
    assert (
        row
        == summary_of(baselines, runs)["controllers"]["a"]
        != summary_of(baselines, runs, 1)["controllers"]["a"]
    )


def test_runs_with_one_label_pool_and_their_spread_widens_the_interval(baselines):
    runs = [("net", {"recovered": np.arange(500) < 500 * share}) for share in (0.5, 0.7, 0.9)]
    row = summary_of(baselines, runs)["controllers"]["net"]
    assert (row["runs"], row["episodes"], row["recovered"]) == (3, 1500, pytest.approx(0.7))
    reach = 4.303 * 0.2 / np.sqrt(3)  # Student's t, for three runs
    assert row["recovered_interval"] == pytest.approx([0.7 - reach, 1], abs=0.02)
