"""Records hold the whole flight, and `--verify` tells a true one from a changed one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rover_sim import InputError, load_record, save_record
from rover_sim.core.atomic import new_folder
from rover_sim.mission.record import FlightRecord
from tests.missions import fly_at_random, random_scenario


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    mission = fly_at_random(random_scenario(19, "mmrtg"))[0]
    folder = tmp_path_factory.mktemp("flown") / "record"
    save_record(mission, folder, "by chance")
    return mission, folder


@pytest.fixture
def record(flown, write):
    """A copy to tamper with."""
    return Path(shutil.copytree(flown[1], "record"))


def change_column(path, name, change):
    table = pq.read_table(path)
    pq.write_table(
        table.set_column(table.column_names.index(name), name, pa.array(change(table[name].to_numpy()))), path
    )


def change_summary(record, **changes):
    path = record / "record.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def change_table(path, change):
    pq.write_table(change(pq.read_table(path)), path)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes(content)


def test_a_record_gives_back_what_was_flown(flown):
    mission, record = flown[0], load_record(flown[1])
    assert mission.outcome.rock_strikes > 0 and mission.orders["waypoints"].any()
    assert record.events == mission.events
    assert np.array_equal(record.orders, mission.orders)
    assert all(np.array_equal(record.telemetry[name], values) for name, values in mission.telemetry.items())
    assert record.scenario.model_dump() == mission.scenario.model_dump()
    assert record.replayed().outcome == mission.outcome


def test_telemetry_is_plain_parquet_with_units(flown):
    schema = pq.read_schema(flown[1] / "telemetry.parquet")
    units = {field.name: field.metadata[b"unit"].decode() for field in schema}
    expected = {"time_h": "h", "charge_wh": "Wh", "air_c": "degC", "delivered_mbit": "Mbit", "tau": "1"}
    assert units.items() >= expected.items()


def test_a_true_record_verifies_exactly(flown, record, rover):
    result = rover("replay", record, "--verify", "--json")
    assert result.status == 0
    assert json.loads(result.out).items() >= {"exact": True, "digest": flown[0].outcome.digest}.items()


@pytest.mark.parametrize(
    ("file", "column", "change"),
    [
        ("telemetry", "charge_wh", lambda values: values * (1 + 1e-9)),
        ("commands", "activity", lambda names: np.roll(names, 1)),
        ("terrain", "height_m", lambda heights: heights * 2),
    ],
)
def test_a_changed_record_fails_to_verify(record, rover, file, column, change):
    change_column(record / f"{file}.parquet", column, change)
    result = rover("replay", record, "--verify")
    assert result.status == 1 and "The replay differs" in result.out


def test_a_record_from_another_machine_verifies_within_tolerances_and_says_so(record, rover):
    change_summary(record, machine="another", outcome=load_record(record).outcome | {"digest": "0"})
    change_column(record / "telemetry.parquet", "charge_wh", lambda values: values * (1 + 1e-9))
    result = rover("replay", record, "--verify")
    assert result.status == 0 and "within tolerances" in result.out
    change_column(record / "telemetry.parquet", "charge_wh", lambda values: values * 1.01)
    assert rover("replay", record, "--verify").status == 1


def test_a_record_of_other_physics_opens_from_its_telemetry(flown, record, rover):
    change_summary(record, physics_version=0)
    assert json.loads(rover("replay", record, "--json").out)["science"] == flown[0].outcome.science


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: (record / "events.parquet").unlink(), "events.parquet: is damaged or missing"),
        (lambda record: (record / "telemetry.parquet").write_bytes(b"PAR1"), "telemetry.parquet: is damaged"),
        (lambda record: (record / "record.json").write_text("{"), "record.json: is damaged"),
        (lambda record: change_summary(record, version=99), "is version 99"),
        (lambda record: change_summary(record, outcome={}), "record.json: is damaged or missing: it lacks"),
        (lambda record: flip_a_byte(record / "telemetry.parquet"), "checksum"),
        (lambda record: change_table(record / "telemetry.parquet", lambda table: table[:5]), "it has 5 rows"),
        (
            lambda record: change_table(
                record / "telemetry.parquet", lambda table: table.drop_columns("tau")
            ),
            "it lacks 'tau'",
        ),
        (
            lambda record: change_column(record / "commands.parquet", "slot", lambda slot: slot + 99),
            "slot is out",
        ),
    ],
)
def test_a_damaged_record_gets_exit_2_and_names_the_file(record, rover, damage, message):
    damage(record)
    result = rover("replay", record, "--verify")
    assert result.status == 2 and message in result.err


@pytest.mark.parametrize("name", ["record.json", "commands.parquet", "events.parquet", "terrain.parquet"])
def test_a_truncated_file_is_named(record, name):
    content = (record / name).read_bytes()
    (record / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=f"{name}: is damaged"):
        load_record(record / "record.json")


def test_a_report_that_cannot_be_written_leaves_the_old_one(flown, record):
    (record / "report.html").write_text("earlier")
    with pytest.raises(InputError, match="cannot be written"):
        FlightRecord.of(flown[0]).save(record, True, lambda draft: (draft / "no" / "report.html").touch())
    assert (record / "report.html").read_text() == "earlier"


def test_a_write_that_fails_leaves_the_old_result_whole(record):
    before = {path: path.read_bytes() for path in record.iterdir()}
    with pytest.raises(KeyboardInterrupt), new_folder(record, "record.json", overwrite=True) as draft:
        (draft / "record.json").write_text("half")
        raise KeyboardInterrupt
    assert {path: path.read_bytes() for path in record.iterdir()} == before
    assert list(Path().iterdir()) == [record]
