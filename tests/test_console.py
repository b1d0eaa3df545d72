"""The console through its own event loop, on SDL's windowless driver."""

import json
import sys
import threading
from itertools import combinations

import gymnasium
import numpy as np
import pygame
import pytest
from typer.testing import CliRunner

from rover_sim import Command, fly, load_record, load_scenario, save_record
from rover_sim.cli.app import app
from rover_sim.console.flight import Flight
from rover_sim.console.operations import USUAL_WARP, WARPS, Operations
from rover_sim.console.overlay import Feedback, Gauge, Marker, Overlay, Region, Trace
from rover_sim.console.rehearsal import rehearse
from rover_sim.console.resuming import resume
from rover_sim.console.saving import Keeper, journal_of
from rover_sim.console.shaders.ground import Layer
from rover_sim.control.registry import ControllerSpec, parse_controller
from rover_sim.mars.clock import SOL_H, STEP_S
from rover_sim.mission.verifying import verify
from rover_sim.recovery.windows import measure_window
from tests.console_driver import Operator
from tests.mishaps import disk_full_past

FASTEST = "]" * len(WARPS)


@pytest.fixture(autouse=True)
def _windowless(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def _compiled():
    """On a thread, behind frames drawn flat out, a first compile would take minutes."""
    rehearse()
    measure_window(fly(scenario(sols=0.1)).scenario)


def scenario(**changes):
    return load_scenario("dust-storm", **{"anomalies": [], "sols": 3} | changes)


def console(controller=None, from_earth=False, size=(1280, 720), **changes):
    flight = Flight(scenario(**changes))
    if isinstance(controller, str):
        controller = parse_controller(controller)
    elif controller:
        controller = ControllerSpec("mine", "mine", controller, {})
    return Operator(size).fly(Operations(flight, controller, from_earth, Keeper(flight)))


def hurry(operator, condition):
    def done():
        operator.operations.warp = WARPS[-1]  # alarms slow it
        return condition()

    operator.wait_until(done)


def picture(operator, area):
    canvas = operator.console.canvas
    return pygame.surfarray.array3d(canvas.surface.subsurface(canvas.pixels(area))).astype(float)


def test_a_whole_flight_from_the_start_screen_verifies():
    operator = Operator()
    operator.wait()
    operator.click("Dust storm")
    operator.click("Launch   (Enter)")
    operator.wait_until(lambda: "Flying a rover" in operator.screen_text)
    operator.press("space", "f3", "0")  # the scenario's own storm is called off
    operations = operator.operations
    assert operations.flight.scenario.anomalies == []

    operator.click("Warm up")
    operator.click_target(0)
    operator.press("1", "4", "r")
    hurry(operator, lambda: operations.scene.now["science"] > 0)
    assert "Stored a drill product of target 0" in operator.messages

    injected_h = operations.clock_h
    operator.click("Inject")
    operator.click("100%")
    operator.click("Dust storm")
    operator.press("x", "backspace", "i")  # staying awake under the dust is fatal
    hurry(operator, lambda: "Debrief: Dust storm" in operator.screen_text)
    assert "LOST" in operator.screen_text

    operator.press("escape")
    operator.click_timeline(injected_h + 4)
    assert "DUST STORM" in operator.screen_text
    operator.press("l", "r", "x", "space")
    hurry(operator, lambda: operations.clock_h > injected_h + SOL_H)
    operator.press("space", "r", "f5")
    operator.wait_until(lambda: "Saved to" in operator.screen_text)
    saved_h, queue = operations.log.times_h[-1], list(operations.helm.plan.commands)
    operator.close_window()

    operator = Operator()
    operator.wait()
    operator.click(operations.keeper.folder.name)
    operator.wait_until(lambda: "RECOVERY WINDOW" in operator.screen_text)
    assert (operator.operations.clock_h, operator.operations.helm.plan.commands) == (saved_h, queue)
    operator.press("c")
    hurry(operator, lambda: "RECOVERED" in operator.screen_text)
    operator.close_window()

    (folder,) = operator.console.saved
    result = json.loads(CliRunner().invoke(app, ["replay", str(folder), "--verify", "--json"]).stdout)
    assert result["exact"] and result["recovered"] and result["science"] > 0
    assert load_record(folder).summary["controller"] == "human and flight-rules"
    lost = load_record(f"{operations.keeper.folder}-branch")
    assert not lost.outcome["survived"] and verify(lost).exact


def test_keys_and_gamepad_drive_smoothly():
    operator = console()
    start = operator.operations.scene.pose
    operator.hold("up")
    poses = []
    for _ in range(30):
        operator.wait()
        poses.append(operator.operations.scene.pose[:2])
    operator.release("up")
    moves_m = np.hypot(*np.diff(poses, axis=0).T)
    # Blind speed is 5 cm/s at 30 times real time, less some slip; every frame gets its share.
    assert moves_m == pytest.approx(np.full(29, 0.05 * 30 / 60), rel=0.25)

    operator.post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTX, value=32_767)
    operator.wait(30)
    assert (operator.operations.scene.pose.heading_deg - start.heading_deg) % 360 == pytest.approx(45, abs=4)
    operator.post(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_START)
    operator.wait()
    assert operator.operations.paused


def test_a_rock_stops_a_blind_drive_and_shows():
    cells = Flight(scenario()).log.terrain.cells
    big = (cells["rock"] > 50) & (cells["anchored"] > 0) & (cells["slope_deg"] < 6)
    north, east = next(
        place for place in np.argwhere(big) if cells["nearby_rock"][place[0] - 4, place[1]] < 20
    )
    operator = console(start_pose={"east_m": east + 0.5, "north_m": north - 3.5, "heading_deg": 0})
    operator.hold("up")
    operator.wait_until(lambda: "Struck a rock" in operator.messages, patience_s=60)
    assert "Rock contact" in operator.screen_text


def test_a_refused_command_says_why():
    operator = console()
    operator.click("Drill")
    operator.wait(6)
    assert "the target is out of the instrument's reach" in operator.screen_text
    assert operator.operations.helm.plan.commands == []


def test_the_queue_puts_remedies_first_and_drops_work_behind_a_failed_drive():
    operator = console(start="2022-01-01T16:00:00")  # night at the site
    operator.press("space", "z", "t", "1", "r", "u", "o")
    queue = operator.operations.helm.plan.commands
    assert [each.activity.name for each in queue] == [
        "RESET",
        "SLEEP",
        "WARM_UP",
        "DRIVE_TO_TARGET",
        "OBSERVE",
        "RELAY",
    ]
    for _ in range(3):
        operator.click("Queued 1")
    operator.press("space")
    operator.wait(3)
    assert "too dark for the cameras" in operator.screen_text
    assert queue == [Command("relay")]


def test_a_click_and_a_sketch_become_drives():
    operator = console()
    x, y = operator.lens.area.center
    goal_m = operator.lens.on_ground((x + 50, y + 30))
    operator.drag((x + 50, y + 30))
    hurry(operator, lambda: "Reached the end of the route" in operator.messages)
    assert operator.operations.scene.pose[:2] == pytest.approx(goal_m, abs=0.4)

    end_m = operator.lens.on_ground((x - 40, y - 40))
    operator.drag((x, y), (x - 40, y), (x - 40, y - 40), button=pygame.BUTTON_RIGHT)
    hurry(operator, lambda: not operator.operations.helm.plan.commands)
    assert operator.operations.flight.latest.observation.east_m == pytest.approx(end_m[0], abs=0.4)


def test_pause_step_warp_and_alarms():
    operator = console("safe-mode", anomalies=[{"kind": "power_anomaly", "at_h": 30}])
    operations = operator.operations
    operator.press("space", ".")
    operator.wait_until(lambda: operations.clock_h >= STEP_S / 3600 - 1e-9)
    operator.wait(3)
    assert operations.clock_h == pytest.approx(STEP_S / 3600)
    operator.press(",")
    assert operations.clock_h == 0

    operator.press("return", *FASTEST)
    assert "sol in 2 s" in operator.screen_text
    operator.wait_until(lambda: operations.warp < WARPS[-1])
    assert operations.warp == USUAL_WARP
    assert operations.clock_h == pytest.approx(31, abs=0.3)  # detected an hour after its onset
    assert "✖ POWER ANOMALY" in operator.screen_text


def test_a_controller_flies_as_it_does_without_the_console():
    operator = console("flight-rules", sols=1)
    hurry(operator, lambda: operator.operations.clock_h > 10)
    operator.click_timeline(4)
    operator.press("return")
    hurry(operator, lambda: operator.operations.ended)
    assert operator.operations.flight.mission.outcome == fly(scenario(sols=1)).outcome


def test_a_rewound_controller_is_rebuilt_from_the_observations():
    made = []

    class Remembers:
        def __init__(self):
            self.times_h = []
            made.append(self)

        def act(self, observation):
            self.times_h.append(observation.time_h)
            return Command("sleep")

    operator = console(Remembers, sols=0.5)
    hurry(operator, lambda: operator.operations.clock_h > 6)
    operator.click_timeline(3)
    operator.press("return")
    hurry(operator, lambda: operator.operations.ended)
    assert len(made) == 2
    assert made[1].times_h == pytest.approx(operator.operations.log.times_h[:-1])


def test_a_stuck_controller_leaves_the_window_alive():
    release = threading.Event()

    class Stuck:
        def act(self, observation):
            release.wait()
            return Command("sleep")

    operator = console(Stuck)
    operator.wait_until(lambda: "thinking for" in operator.screen_text)
    assert operator.operations.clock_h == 0
    operator.press("c")
    operator.wait(3)
    assert operator.operations.clock_h > 0 and not release.is_set()
    release.set()


@pytest.mark.parametrize("act", [lambda: 1 / 0, lambda: "north", lambda: sys.exit(3)])
def test_a_failing_controller_hands_back_control(act):
    operator = console(type("Fails", (), {"act": lambda self, observation: act()}))
    operator.wait_until(lambda: "mine failed" in operator.screen_text)
    assert operator.operations.paused and not operator.operations.helm.automatic


def test_a_controller_is_seen_and_heard_through_its_overlay():
    cues = []

    class Talks:
        def act(self, observation):
            self.place = observation.east_m, observation.north_m
            return Command("sleep")

        def receive(self, cue):
            cues.append(cue)

        def explain(self):
            east_m, north_m = self.place
            return Overlay(
                f"Heard {len(cues)} cues",
                veto="drive would cross sand",
                gauges=[Gauge("Survival", 0.75)],
                traces=[Trace([self.place, (east_m + 9, north_m)], "bad"), Trace(np.zeros((0, 2)))],
                markers=[Marker(east_m, north_m + 8, "Refuge", 2)],
                regions=[Region(np.ones((10, 10)), east_m - 30, north_m - 5, tone="good")],
            )

    operator = console(Talks)
    patch = pygame.FRect(operator.lens.on_screen(operator.lens.east_m - 27, operator.lens.north_m), (9, 9))
    operator.wait_until(lambda: "Veto: drive would cross sand" in operator.messages)
    for text in ("Heard 0 cues", "Survival", "75%", "Refuge"):
        assert text in operator.screen_text
    red, green, _ = picture(operator, patch).mean(axis=(0, 1))
    assert green > red  # the ground itself is red

    x, y = operator.lens.area.center
    operator.press("space", "y")
    operator.hold("left shift")
    operator.drag((x, y), (x + 60, y), button=pygame.BUTTON_RIGHT)
    operator.wait_until(lambda: "Heard 2 cues" in operator.screen_text)
    assert cues[0] == Feedback(True)
    assert cues[1].avoid and cues[1].points_m[-1] == pytest.approx(operator.lens.on_ground((x + 60, y)))


def test_a_broken_overlay_is_reported_and_not_drawn():
    class Garbles:
        def act(self, observation):
            return Command("sleep")

        def explain(self):
            return Overlay(traces=[Trace([1, 2, 3])])

    operator = console(Garbles)
    operator.wait_until(lambda: "mine failed" in operator.screen_text)
    assert "points_m" in operator.screen_text


def test_only_the_truth_view_shows_an_undetected_fault():
    fault = {"kind": "sensor_fault", "at_h": 0.1, "severity": 0.5, "detection_delay_h": 20}
    operator = console(anomalies=[fault], battery_fraction=0.3)
    hurry(operator, lambda: operator.operations.clock_h > 0.6)
    operator.press("space")
    sensed = operator.operations.scene.now["battery_fraction"]
    assert "No anomaly" in operator.screen_text and "fault" not in operator.screen_text.lower()
    operator.press("f2")
    assert "Sensor fault began" in operator.screen_text and "UNDETECTED FAULT" in operator.screen_text
    assert sensed - operator.operations.scene.now["battery_fraction"] == pytest.approx(0.2, abs=0.03)


def test_earth_sees_and_commands_only_through_links():
    operator = console("flight-rules", from_earth=True)
    operations = operator.operations
    operator.hold("up")
    operator.press("f2", "k")
    operator.release("up")
    assert not operations.scene.truth and "Switch radio" in operator.screen_text
    hurry(operator, lambda: operations.clock_h > 12)
    assert operations.flight.mission.outcome.distance_m > 0
    assert operations.scene.now["odometer_m"] == 0 and operator.messages == []

    hurry(operator, lambda: "Switched to the other radio" in operator.messages)
    log = operations.log
    linked_h, switched_h = (
        next(each.time_h for _, each in log.events if each.kind == kind) for kind in ("linked", "remedy")
    )
    assert linked_h < switched_h < linked_h + 1
    # Telemetry travels with the science, so both reach Earth in the same step.
    arrived_h = next(row["time_h"] for row in log.channels(True) if row["delivered_mbit"] > 0)
    assert (
        operations.earth.last_heard(log, arrived_h - STEP_S / 3600)
        == 0
        < operations.earth.last_heard(log, arrived_h)
    )


def test_earth_is_not_told_that_the_rover_died():
    class Silent:
        def act(self, observation):
            return Command("idle")

    operator = console(Silent, from_earth=True, battery_fraction=0.1, tau=6, sols=1.5)
    bright = picture(operator, operator.lens.area).mean()
    hurry(operator, lambda: operator.operations.clock_h > SOL_H + 0.1)
    assert not operator.operations.flight.mission.outcome.survived
    assert "NO SIGNAL" in operator.screen_text and "lost" not in operator.screen_text.lower()
    assert picture(operator, operator.lens.area).mean() < 0.8 * bright
    hurry(operator, lambda: "LOST" in operator.screen_text)


def test_the_map_follows_the_sun_the_dust_and_its_layers():
    def ground(hours=0, **changes):
        operator = console(**changes)
        hurry(operator, lambda: operator.operations.clock_h >= hours)
        return operator, picture(operator, operator.lens.area.inflate(-200, -120))

    (operator, day), (_, night), (_, storm) = ground(), ground(15), ground(tau=8)
    assert night.mean() < day.mean() / 2 and night[..., 2].mean() > night[..., 0].mean()
    assert storm.mean() < 0.8 * day.mean()
    means = set()
    for _ in Layer:
        operator.press("tab")
        means.add(round(picture(operator, operator.lens.area).mean()))
    assert len(means) == len(Layer)


@pytest.mark.parametrize("size", [(1024, 640), (1280, 720), (1100, 1000), (2560, 1080), (3840, 2160)])
def test_no_text_overlaps_or_leaves_the_window(size):
    faults = [{"kind": kind, "at_h": 0} for kind in ("dust_storm", "power_anomaly", "instrument_fault")]
    flight = Flight(
        scenario(anomalies=faults, targets=0, name="A name far too long to fit where names are shown")
    )
    for _ in range(16):
        flight.step(Command("idle"))
    operator = Operator(size).fly(Operations(flight))
    operator.press("space", "1", "2", "r", "z", "t", "m")
    canvas = operator.console.canvas
    for (one, first), (other, second) in combinations(canvas.texts, 2):
        assert not first.inflate(0, -first.h // 3).colliderect(second.inflate(0, -second.h // 3)), (
            one,
            other,
        )
    assert all(
        rect.w and canvas.surface.get_rect().inflate(-2, -2).contains(rect)
        for text, rect in canvas.texts
        if text
    )
    assert all(canvas.area.contains(control.area) for control in canvas.controls)


def test_the_timeline_turns_its_pages_in_a_long_mission():
    flight = Flight(scenario(sols=13))
    while not flight.done:
        flight.step(Command("sleep"))
    operator = Operator((1024, 640)).fly(Operations(flight))
    assert "Sol 13" in operator.screen_text and "Sol 2 " not in operator.screen_text
    # Chart points fall on every twelfth step, give or take rounding.
    for time_h in flight.log.times_h[::12]:
        operator.operations.seek(time_h)
        operator.wait()
        assert operator.console.screen.axis.holds(time_h)


def test_an_exception_saves_the_flight(monkeypatch):
    operator = console()
    operator.wait(10)
    steps = len(operator.operations.log) - 1
    monkeypatch.setattr(Operations, "advance", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        operator.console.run()
    (folder,) = operator.console.saved
    assert len(load_record(folder).orders) == steps > 0
    assert not journal_of(folder).exists() and (folder / "report.html").is_file()


def test_a_full_disk_stops_nothing_and_what_it_refused_is_saved_later():
    operator = console()
    operations, folder = operator.operations, operator.operations.keeper.folder
    operator.wait(10)
    with disk_full_past(journal_of(folder).stat().st_size + 100):
        operator.wait(10)
        assert "not being kept" in operator.screen_text
        steps = len(operations.log) - 1
        operator.press("space", ",", ",", "return", "space")  # the branch cannot be written either
        operator.press("escape", "n")
        assert "cannot be written" in operator.screen_text
        operator.post(pygame.QUIT)
        operator.wait()
        assert operator.console.running and "then close again" in operator.screen_text
    operator.close_window()
    assert len(load_record(f"{folder}-branch").orders) == steps
    assert load_record(folder).outcome["digest"] == operations.flight.mission.outcome.digest


def test_the_menus_describe_the_controllers_that_need_no_parameter():
    operator = console()
    operator.press("f6")
    assert "blind to gauges and faults" in operator.screen_text and "clone" not in operator.screen_text
    operator = Operator()
    operator.wait()
    operator.click("stop-on-slip")
    assert "stop at a slip limit" in operator.screen_text and "clone" not in operator.screen_text


def test_watching_a_replay_writes_nothing(tmp_path):
    save_record(fly(scenario(sols=0.5)), "flown", "flight-rules")
    operations = resume(load_record("flown"), tmp_path / "flown")
    operations.replay()
    operator = Operator().fly(operations)
    assert "replay of flight-rules" in operator.screen_text
    hurry(operator, lambda: "Debrief:" in operator.screen_text)
    operator.close_window()
    assert [path.name for path in tmp_path.iterdir()] == ["flown"]


def test_environments_render_without_changing_the_episode():
    plain, drawn, shown = (
        gymnasium.make("RoverSim/Mission-v0", scenario=scenario(), render_mode=mode)
        for mode in (None, "rgb_array", "human")
    )
    for env in (plain, drawn, shown):
        env.reset(seed=3)
    first = drawn.render()
    for action in (2, 17, 17):
        observations = [env.step(action)[0] for env in (plain, drawn, shown)]
    assert (observations[0] == observations[1:]).all()
    last = drawn.render()
    assert last.shape == (720, 1280, 3) and last.dtype == np.uint8 and (last != first).mean() > 0.2
    assert shown.render() is None
    shown.close()


def test_the_countdown_shows_the_measured_window():
    shipped = load_scenario("power-anomaly")
    window = measure_window(shipped)
    flight = Flight(shipped)
    while flight.log.times_h[-1] < window.detection_h:
        flight.step(Command("sleep"))
    operator = Operator().fly(Operations(flight))
    operator.press("space")
    operator.wait_until(lambda: "Measuring" not in operator.screen_text)
    hours, minutes = divmod(int(60 * (window.onset_h + window.window_h - operator.operations.clock_h)), 60)
    assert f"{hours} h {minutes:02} min left" in operator.screen_text
