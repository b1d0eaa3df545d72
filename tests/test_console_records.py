"""Console flights on disk and on the command line."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from rover_sim import Action, Command, InputError, Mission, fly, load_record, load_scenario, save_record
from rover_sim.cli.app import app
from rover_sim.console.demonstrations import demonstration
from rover_sim.console.flight import Flight
from rover_sim.console.operations import Operations
from rover_sim.console.overlay import Overlay, Sketch, Trace, settled
from rover_sim.console.resuming import resume
from rover_sim.console.saving import Keeper, journal_of, open_record
from rover_sim.control.registry import ControllerSpec
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.readings import ANOMALY_KINDS
from rover_sim.mission.record import FlightRecord
from rover_sim.mission.verifying import verify
from tests.mishaps import disk_full_past

SHORT = load_scenario("dust-storm", anomalies=[], sols=0.5)
ROVER = [sys.executable, "-m", "rover_sim"]
NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
}


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


def rover(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def journalled(steps=5):
    flight = Flight(SHORT)
    operations = Operations(flight, keeper=Keeper(flight, Path("cut-off")))
    for _ in range(steps):
        flight.step(Command.drive(10, step_s=60))
    return operations


@pytest.mark.parametrize("kind", ANOMALY_KINDS)
def test_an_injection_is_the_same_as_writing_the_anomaly_in(kind):
    commands = [Command.drive(90), Command("idle", step_s=100), *[Command.drive(0)] * 3]
    flight = Flight(SHORT)
    for command in commands[:2]:
        flight.step(command)
    flight.inject(AnomalyKind.load(kind), 0.7)
    assert not flight.latest.state["faults"]["begun"]
    for command in commands[2:]:
        flight.step(command)

    at_h = flight.scenario.anomalies[0].at_h
    written = Mission(SHORT.changed(anomalies=[{"kind": kind, "at_h": at_h, "severity": 0.7}]))
    for command in commands:
        written.step(command)
    assert flight.latest.state["faults"]["begun"] and flight.mission.outcome == written.outcome
    flight.record().save("flown")
    assert verify(load_record("flown")).exact


def test_a_rewind_forgets_what_the_cameras_saw():
    flight = Flight(SHORT)
    before = flight.log.first_seen.copy()
    flight.step(Command.drive(270))
    assert np.count_nonzero(flight.log.first_seen) > np.count_nonzero(before)
    flight.rewind_to(0)
    assert (flight.log.first_seen == before).all()


def test_the_journal_holds_every_step_through_rewinds_and_a_torn_write():
    flight = journalled().flight
    flight.rewind_to(2)
    flight.inject(AnomalyKind.load("wheel_fault"), 1)
    flight.step(Command.drive(200))
    with journal_of(Path("cut-off")).open("a") as journal:
        journal.write('["AAAA')
    assert open_record(Path("cut-off")).outcome["digest"] == flight.mission.outcome.digest
    with pytest.raises(InputError, match="interrupted flight"):
        rover("play", "nominal", "--out", "cut-off")


@pytest.mark.parametrize("line", ["{}", '["AAAA", "human"]', "not json", None])
def test_a_damaged_journal_is_refused(line):
    journalled()
    path = journal_of(Path("cut-off"))
    last = path.read_text().splitlines()[-1]
    path.write_text(path.read_text() + (line or '["////' + last[6:]) + "\n")  # no activity has that number
    with pytest.raises(InputError, match="journal: is damaged"):
        open_record(Path("cut-off"))


def test_closing_on_a_full_disk_says_what_is_kept():
    operations = journalled()
    with disk_full_past(50_000), pytest.raises(InputError, match=r"holds every step.*--resume cut-off"):
        operations.close()
    assert open_record(Path("cut-off")).outcome["digest"] == operations.flight.mission.outcome.digest


@pytest.mark.parametrize(
    ("interrupted", "kept"),
    [
        ("rover_sim.mission.record.FlightRecord.save", "holds every step"),
        ("rover_sim.report.flight.write_report", "saved, without its report"),
    ],
)
def test_ctrl_c_while_closing_says_what_is_kept(monkeypatch, capsys, interrupted, kept):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(interrupted, interrupt)
    with pytest.raises(KeyboardInterrupt):
        journalled().close()
    assert kept in capsys.readouterr().err and len(open_record(Path("cut-off")).orders) == 5


def test_the_report_of_a_console_flight_has_its_overlays_and_cautions():
    class Learned:
        trained_on = ("another",)

        def act(self, observation):
            return Command("sleep")

        def explain(self):
            return Overlay("Thinking of home", traces=[Trace([(0, 0), (1, 1)])])

    flight = Flight(SHORT.changed(sols=0.02))
    operations = Operations(flight, ControllerSpec("mine", "mine", Learned, {}), keeper=Keeper(flight))
    while not operations.ended:
        operations.advance(0.1)
    page = ((folder := operations.close()) / "report.html").read_text("utf-8")
    assert "Thinking of home" in page and "mine has weights trained on another" in page
    assert (folder / "report-figures/overlay-1.svg").is_file()


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[1] / "docs/console.md").read_text("utf-8")
    journalled().flight.record().save("runs/NAME")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert len(names["actions"]) == 5
    follower, mission = names["Follower"](), Mission(SHORT)
    seen = mission.observe()
    follower.receive(Sketch(((seen.east_m + 3, seen.north_m),)))
    assert mission.step(follower.act(seen)).moved_m > 0 and settled(follower.explain()).traces


def test_resuming_never_runs_a_file_that_the_record_names():
    Path("trap.py").write_text("open('sprung', 'w')\nclass Trap: ...")
    record = Flight(SHORT).record(controller="trap.py:Trap", automatic=True)
    operations = resume(record, Path("flown"))
    assert not operations.helm.automatic and "pass that to -c" in operations.notices.latest.text
    assert not Path("sprung").exists()


def test_a_record_of_other_physics_opens_from_its_telemetry():
    record = FlightRecord.of(fly(SHORT), "flight-rules")
    record.outcome["digest"] = "other"
    record = replace(record, telemetry=record.telemetry | {"east_m": record.telemetry["east_m"] + 5})
    operations = resume(record, Path("flown"))
    assert operations.scene.pose.east_m == record.telemetry["east_m"][-1]
    with pytest.raises(InputError, match="cannot be flown on"):
        operations.command(Command("sleep"))


def test_a_flight_becomes_training_data():
    flight = Flight(SHORT)
    first = flight.latest.observation
    far = int(first.target_ids[2])
    for command in (
        Command.drive_to_target(far),
        Command.drive(100, step_s=2),
        Command.drive(0, reverse=True),
        Command.observe("drill"),
        Command("heat"),
    ):
        flight.step(command)
    shown = demonstration(flight.record())
    assert shown.actions.tolist() == [
        Action.TARGET_2,
        Action.EAST,
        Action.SOUTH,
        Action.INSTRUMENT_3,
        Action.HEAT,
    ]
    assert (shown.observations[0] == first.flat).all() and set(shown.pilots) == {"human"}
    assert shown.durations_h[1] == pytest.approx(2 / 3600, rel=0.1)


def test_videos_are_written_and_not_overwritten():
    save_record(fly(SHORT), "flown", "flight-rules")
    result = rover("replay", "flown", "--video", "film.gif", "--seconds", "0.5", "--json")
    assert json.loads(result.stdout)["digest"] == load_record("flown").outcome["digest"]
    with Image.open("film.gif") as film:
        first = np.asarray(film.convert("L"))
        film.seek(3)
        assert film.n_frames == 4 and np.asarray(film.convert("L")).mean() < first.mean()  # it ends at night
    rover("replay", "flown", "--video", "film.mp4", "--seconds", "0.2")
    assert imageio_ffmpeg.count_frames_and_secs("film.mp4")[0] == 6
    for name, cause in {
        "film.gif": "already exists",
        "film.avi": "must end in",
        "film.gif/a.gif": "cannot be written",
    }.items():
        with pytest.raises(InputError, match=cause):
            rover("replay", "flown", "--video", name)
    with disk_full_past(20_000), pytest.raises(InputError, match="cannot be written"):
        rover("replay", "flown", "--video", "cut.mp4", "--seconds", "0.1")
    assert not list(Path().glob("*cut*"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_play_points_to_run():
    result = subprocess.run([*ROVER, "play", "nominal"], env=NO_DISPLAY, capture_output=True, text=True)
    assert result.returncode == 2 and "`rover run SCENARIO`" in result.stderr
    assert result.stdout == "" and not list(Path().iterdir())


def test_help_loads_neither_pygame_nor_numba():
    check = "import sys, rover_sim.cli.app; print({'pygame', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield NO_DISPLAY | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


class RealWindow:
    """`rover play` in its own process, worked by X events and watched through its journal."""

    def __init__(self, environment, out, *arguments):
        self.environment, self.out = environment, Path(out)
        self.process = subprocess.Popen([*ROVER, "play", *arguments, "--out", out], env=environment)
        self.send("search", "--sync", "--onlyvisible", "--pid", self.process.pid)

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True, timeout=120)

    def wait_for(self, condition, hurrying=True):
        deadline_s = time.monotonic() + 120  # enough for a first compile
        while not (journal_of(self.out).exists() and condition(record := open_record(self.out))):
            assert self.process.poll() is None and time.monotonic() < deadline_s
            if hurrying:
                self.send("key", *["bracketright"] * 4)
            time.sleep(0.1)
        return record


def said(text):
    return lambda record: any(text in event.message for event in record.events)


def test_a_whole_flight_in_a_real_window_survives_a_kill(display):
    Path("trip.yaml").write_text("{extends: dust-storm, sols: 2.5, anomalies: [], targets: 1}")
    windows = [first := RealWindow(display, "first", "trip.yaml")]
    try:
        first.send("key", "space", "u", "t", "1", "4", "r")
        flown = first.wait_for(said("Linked with an orbiter"))
        assert said("Stored a drill product")(flown)
        first.send("key", "space", "F3", "2", "space")
        flown = first.wait_for(said("Dust storm detected"))
        first.send("key", "space", "comma", "comma", "l", "r", "x", "space")
        flown = first.wait_for(said("Shed the payload"), hurrying=False)
        first.send("key", "F5")
        first.wait_for(
            lambda _: Path("first/record.json").exists() and Path("first-branch").exists(), hurrying=False
        )
        first.process.kill()
        first.process.wait()
        assert len(open_record(Path("first")).orders) >= len(flown.orders)

        windows.append(second := RealWindow(display, "second", "--resume", "first"))
        second.send("key", "c")
        second.wait_for(lambda record: record.outcome["cause"] != "in_progress")
        second.process.terminate()  # SDL turns this into the event that closing the window sends
        assert second.process.wait(60) == 0
    finally:
        for window in windows:
            window.process.kill()
    result = json.loads(rover("replay", "second", "--verify", "--json").stdout)
    assert result["exact"] and result["recovered"] and result["science"] > 0
    assert not journal_of(Path("second")).exists()
