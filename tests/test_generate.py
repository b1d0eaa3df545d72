"""`rover generate`, its recipes, and the runner under it."""

import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rasterio
from distributed import LocalCluster
from threadpoolctl import threadpool_info

from rover_sim import Fleet, InputError, Mission, fly, load_scenario, load_set
from rover_sim.bench import workers
from rover_sim.bench.generating import generate
from rover_sim.bench.runner import Job
from rover_sim.bench.workers import Shard, Workers, results_of
from rover_sim.cli.app import app
from rover_sim.mission.recipe import Recipe
from rover_sim.report import scenario_set
from tests.batches import rover_json, start, wait_until

QUICK = {"tiles": 4, "sols": 2, "critical_targets": 0}
COUNT = 800  # four shards


@pytest.fixture(scope="module")
def recipe_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "quick.yaml"
    path.write_text("".join(f"{key}: {value}\n" for key, value in QUICK.items()))
    return path


@pytest.fixture(scope="module")
def reference(recipe_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    return folder, generate(folder, COUNT, 5, recipe_file, workers=Workers(1))


def test_the_default_mix_is_70_percent_critical(reference):
    folder, summary = reference
    assert (summary["count"], summary["critical"], summary["benign"], summary["unrecovered"]) == (
        COUNT,
        560,
        240,
        0,
    )
    assert pq.read_table(folder / "scenarios.parquet")["id"].to_pylist() == list(range(COUNT))
    assert {path.name for path in folder.iterdir()} == {
        "scenarios.parquet",
        "set.json",
        "job.json",
        "report.html",
        "report-figures",
    }


def test_a_smaller_set_is_the_start_of_a_larger_and_another_seed_differs(reference, recipe_file, tmp_path):
    for seed in (5, 6):
        generate(tmp_path / str(seed), 10, seed, recipe_file)
    assert load_set(tmp_path / "5").table.equals(load_set(reference[0]).table.slice(0, 10))
    assert not set(load_set(tmp_path / "6").table["seed"].to_pylist()) & set(
        load_set(reference[0]).table["seed"].to_pylist()
    )


def test_two_workers_killed_and_resumed_give_the_same_set(reference, recipe_file, tmp_path, capsys):
    arguments = ("generate", recipe_file, "--count", COUNT, "--seed", 5, "--out", tmp_path, "--workers")
    with start(*arguments, 2) as process:
        wait_until(lambda: any(tmp_path.glob("shards/*.done")))
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert not (tmp_path / "set.json").exists()
    with pytest.raises(InputError, match="cut off"):
        load_set(tmp_path)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(workers, timeout=3)[1])
    assert rover_json(capsys, *arguments, 1)["digest"] == reference[1]["digest"]


def test_dask_gives_the_same_set_though_a_worker_is_killed(reference, recipe_file, tmp_path):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        ThreadPoolExecutor() as threads,
    ):
        workers = Workers(cluster=cluster.scheduler_address)
        job = threads.submit(generate, tmp_path, COUNT, 5, recipe_file, workers=workers)
        wait_until(lambda: any(tmp_path.glob("shards/*.done")) or job.done())
        busy = next(each for each in cluster.scheduler.workers.values() if each.processing)
        psutil.Process(cluster.workers[busy.name].pid).kill()
        assert job.result()["digest"] == reference[1]["digest"]


def test_a_folder_is_never_given_to_other_work(reference, recipe_file, tmp_path):
    folder, summary = reference
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    assert generate(folder, COUNT, 5, recipe_file) == summary
    for count, seed, recipe, cause in (
        (9, 5, recipe_file, "count"),
        (COUNT, 6, recipe_file, "seed"),
        (COUNT, 5, "sand", "recipe"),
    ):
        with pytest.raises(InputError, match=f"different {cause}"):
            generate(folder, count, seed, recipe)
    assert before == {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        generate(tmp_path, 5, 5, recipe_file)


def numbered_shards(count):
    return [Shard(str(each), 1, partial(dict, rows=pa.table({"n": [each]}))) for each in range(count)]


def blas_threads():
    return {"threads": {each["num_threads"] for each in threadpool_info()}}


def test_workers_do_not_fight_over_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    results = results_of([Shard(name, 1, blas_threads) for name in "ab"], Workers(2))
    assert [result["threads"] for _, result in results] == [{1}, {1}]


def test_two_commands_started_together_do_not_mix_their_shards(tmp_path):
    first, second = (Job(tmp_path, {"seed": seed}, "final") for seed in (1, 2))
    first.run(numbered_shards(1), Workers(1), "")
    with pytest.raises(InputError, match="different seed"):
        second.run(numbered_shards(2), Workers(1), "")
    assert len(list(tmp_path.glob("shards/*.done"))) == 1


def test_a_damaged_shard_is_made_again_and_shards_merge_into_few_row_groups(tmp_path):
    job, shards = Job(tmp_path, {}, "final"), numbered_shards(5)
    job.run(shards, Workers(1), "")
    (tmp_path / "shards" / "3.rows.parquet").write_bytes(b"")
    with pytest.raises(InputError, match="run the same command again"):
        list(job.merge(shards, "rows", 1))
    job.run(shards, Workers(1), "")
    list(job.merge(shards, "rows", 1))
    merged = pq.ParquetFile(tmp_path / "rows.parquet")
    assert (merged.read()["n"].to_pylist(), merged.num_row_groups) == ([0, 1, 2, 3, 4], 1)


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        Job(tmp_path / "file" / "out", {}, "final")


def test_a_worker_on_other_physics_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "PHYSICS_VERSION", -1)  # spawned workers keep the true one
    with pytest.raises(InputError, match="a worker has physics version"):
        Job(tmp_path, {}, "final").run(numbered_shards(2), Workers(2), "")


def test_the_page_of_a_large_set_reads_only_a_sample_and_says_so(reference, tmp_path, monkeypatch):
    monkeypatch.setattr(scenario_set, "MOST_PLOTTED", 300)
    scenario_set.write_set_report(reference[1], scenario_set.plotted_rows(reference[0]), tmp_path)
    assert "the first 300 scenarios" in (tmp_path / "report.html").read_text()
    assert "fair sample" not in (reference[0] / "report.html").read_text()


def test_a_row_flies_alike_in_a_batch_by_id_and_as_exported_yaml(tmp_path, capsys):
    suite = load_set("smoke")
    fleet = Fleet.from_setups(*suite.packed())
    while not fleet.done.all():
        fleet.step(np.ones(len(fleet), int))
    for number, outcome in enumerate(fleet.outcomes):
        app(
            ["export", f"smoke:{number}", "--out", str(path := tmp_path / f"{number}.yaml")],
            standalone_mode=False,
        )
        mission = Mission(load_scenario(path))
        while not mission.done:
            mission.step(1)
        assert mission.outcome.digest == outcome.digest
    assert rover_json(capsys, "run", "smoke:3")["digest"] == fly(tmp_path / "3.yaml").outcome.digest
    replayed = rover_json(capsys, "replay", "smoke:3", "--verify")
    assert replayed["recovered"] and replayed["verified"]
    with pytest.raises(InputError, match="already exists"):
        app(["export", "smoke:4", "--out", str(tmp_path / "3.yaml")], standalone_mode=False)
    with pytest.raises(InputError, match="no scenario with id 20"):
        rover_json(capsys, "run", "smoke:20")


def test_options_narrow_the_set(recipe_file, tmp_path, capsys):
    options = ("--anomaly", "Sand-Trap", "--only", "critical", "--rover", "mmrtg")
    assert (
        rover_json(capsys, "generate", recipe_file, "--count", 8, "--out", tmp_path, *options)["critical"]
        == 8
    )
    assert {(row["anomaly"], row["rover"]) for row in load_set(tmp_path).table.to_pylist()} == {
        ("sand_trap", "mmrtg")
    }


def test_a_kind_that_is_never_benign_still_makes_a_set(tmp_path, capsys):
    recipe = {"tiles": 1, "sites": "gale", "rovers": "solar", "anomalies": "power_anomaly", "severity": 0.9}
    assert generate(tmp_path, 10, 0, recipe)["critical"] == 10
    assert "few or no benign" in capsys.readouterr().err


def test_unrecovered_rows_have_no_witness(tmp_path):
    generate(tmp_path, 3, 0, QUICK | {"detection_delay_scale": 8}, only="unrecovered")
    with pytest.raises(InputError, match="no witness"):
        load_set(tmp_path).witness(0)


def test_a_recipe_is_followed(tmp_path):
    recipe = QUICK | {
        "sites": {"gale": 1},
        "ls_deg": [340, 20],
        "battery_fraction": 0.8,
        "anomaly_count": 1,
        "anomalies": [{"kind": "sensor_fault", "weight": 3, "severity": [0.5, 0.6]}, "instrument_fault"],
    }
    generate(tmp_path, 200, 0, recipe, only="critical")
    rows = load_set(tmp_path).table.to_pylist()
    assert 0.65 < Counter(row["anomaly"] for row in rows)["sensor_fault"] / 200 < 0.85
    assert all(0.5 <= row["severity"] <= 0.6 for row in rows if row["anomaly"] == "sensor_fault")
    assert all((row["ls_deg"] - 340) % 360 <= 40 for row in rows)
    assert {(row["site"], row["battery_fraction"]) for row in rows} == {("gale", 0.8)}


def test_users_own_terrain_and_a_change_to_it(recipe_file, tmp_path, capsys):
    def write_terrain(grade):
        profile = {"driver": "GTiff", "width": 150, "height": 150, "count": 1, "dtype": "float32"}
        with rasterio.open(
            tmp_path / "mine.tif", "w", transform=rasterio.Affine(2, 0, 0, 0, -2, 300), **profile
        ) as file:
            file.write(np.tile(grade * np.arange(150, dtype=np.float32), (150, 1)), 1)

    write_terrain(0.05)
    rover_json(
        capsys,
        "generate",
        recipe_file,
        "--count",
        5,
        "--terrain",
        tmp_path / "mine.tif",
        "--out",
        tmp_path / "set",
    )
    scenarios = load_set(tmp_path / "set")
    assert set(scenarios.table["site"].to_pylist()) == {"mine.tif"}
    assert all(scenarios.witness(number).outcome.recovered for number in range(5))
    write_terrain(0.1)
    with start("run", f"{tmp_path / 'set'}:0") as process:
        assert process.wait() == 2


def test_telemetry_is_labelled_and_its_twin_departs_only_at_onset(tmp_path):
    generate(
        tmp_path, 4, 0, QUICK | {"anomalies": "power_anomaly", "anomaly_count": 1}, "critical", telemetry=True
    )
    table = pq.read_table(tmp_path / "telemetry.parquet")
    assert table.schema.field("sensed_load_w").metadata == {b"unit": b"W"}
    data = {
        name: table[name].to_numpy() for name in ("id", "twin", "label", "flagged", "time_h", "sensed_load_w")
    }
    for row in load_set(tmp_path).table.to_pylist():
        faulty, twin = (
            {
                name: values[(data["id"] == row["id"]) & (data["twin"] == each)]
                for name, values in data.items()
            }
            for each in (False, True)
        )
        before = np.count_nonzero(faulty["time_h"] < row["onset_h"])
        assert set(twin["label"]) == set(faulty["label"][:before]) == {"none"}
        assert set(faulty["label"][before:]) == {"power_anomaly"}
        assert faulty["time_h"][faulty["flagged"]][0] == pytest.approx(row["detection_h"], abs=1e-3)
        assert np.array_equal(faulty["sensed_load_w"][:before], twin["sensed_load_w"][:before])
        assert faulty["sensed_load_w"][before + 1] > twin["sensed_load_w"][before + 1] + 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("severty: 0.5", r"line 1: severty: unknown key; did you mean severity"),
        ("severity: [0.9, 0.3]", "low end is above"),
        ("severity: [0.3, 3]", "within 0 to 1"),
        ("anomalies: {dust_strom: 1}", "did you mean dust_storm"),
        ("sites: {gale: 0}", "weight above 0"),
        ("onset_h: [1, 500]", "not before the end"),
        ("critical_targets: [0.5, 1.5]", "whole numbers"),
        ("anomalies: dust_storm\nanomaly_count: 3", "needs 3 different kinds"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Recipe.load(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    "anomalies",
    [
        {"dust_storm": 3},
        [{"dust_storm": 3}],
        {"dust_storm": {"weight": 3}},
        {"kind": "dust_storm", "weight": 3},
        {"kind": {"extends": "dust_storm"}, "weight": 3},
    ],
)
def test_a_weighted_choice_may_be_written_several_ways(anomalies):
    choices = Recipe.load({"anomalies": anomalies}).anomalies
    assert [(choice.kind.name, choice.weight) for choice in choices] == [("dust_storm", 3)]


def test_one_inline_site_needs_no_list():
    assert Recipe.load({"sites": {"extends": "gale", "sand_share": 0.2}}).sites[0].site.sand_share == 0.2


def test_a_recipe_that_draws_other_things_drops_its_bases_description():
    assert "All eight" in Recipe.load({"extends": "recovery", "terrain_seed": 9}).description
    assert not Recipe.load({"extends": "recovery", "anomalies": "dust_storm"}).description


def test_a_recipe_that_cannot_be_met_says_so_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="draws was critical"):
        generate(tmp_path / "set", 5, 0, QUICK | {"anomaly_count": 0, "sols": 1}, only="critical")
    assert not (tmp_path / "set").exists()


def test_a_damaged_set_is_named(reference, tmp_path):
    folder = shutil.copytree(reference[0], tmp_path / "set")
    rows = folder / "scenarios.parquet"
    table = pq.read_table(rows)
    pq.write_table(table.drop_columns("rover_index").append_column("rover_index", [[7] * COUNT]), rows)
    with pytest.raises(InputError, match="not one of the recipe's"):
        load_set(folder).packed()
    rows.write_bytes(rows.read_bytes()[:500])
    with pytest.raises(InputError, match=r"scenarios\.parquet: is damaged"):
        load_set(folder)


def test_a_weighted_file_keeps_its_spelling(write):
    write("My-Rover.yaml", "extends: solar\nbattery: {capacity_wh: 300}\n")
    recipe = Recipe.load(write("recipe.yaml", "rovers: {My-Rover.yaml: 2, MMRTG: 1}\n"))
    assert [(each.rover.battery.capacity_wh, each.weight) for each in recipe.rovers] == [(300, 2), (2352, 1)]
