"""The copilot and the filter between a person's keys and the rover."""

from pathlib import Path

import numpy as np
import pytest

from rover_sim import Activity, Command, InputError, fly, load_scenario
from rover_sim.console.assistant import parse_assistance
from rover_sim.console.flight import Flight
from rover_sim.console.operations import WARPS, Operations
from rover_sim.console.resuming import resume
from rover_sim.console.saving import Keeper, open_record
from rover_sim.mission.verifying import verify
from tests.console_driver import Operator


@pytest.fixture(autouse=True)
def _windowless(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def _compiled():
    """On a thread, behind frames drawn flat out, a first compile would take minutes."""
    fly(load_scenario("nominal", sols=0.1), "greedy+copilot+filter")


def console(assistance, until_h=0.0, **changes):
    flight = Flight(load_scenario("nominal", **{"sols": 2} | changes))
    while flight.latest.observation.time_h < until_h:
        flight.step(Command("sleep"))
    operations = Operations(
        flight, keeper=Keeper(flight), assistance=assistance and parse_assistance(assistance)
    )
    operations.paused = True
    return Operator((960, 540)).fly(operations)


def drive(operator, steps):
    """The entries flown while the up key is held."""
    log, first = operator.operations.log, len(operator.operations.log)
    operator.hold("up")
    operator.wait_until(lambda: len(log) >= first + steps)
    operator.release("up")
    operator.press("space")
    return log.entries[first : first + steps]


SHORTED = {"battery_fraction": 0.45, "anomalies": [{"kind": "power_anomaly", "at_h": 2, "severity": 0.9}]}


@pytest.mark.parametrize("assistance", ["copilot", "filter", "copilot+filter"])
def test_safe_driving_by_hand_is_left_alone(assistance):
    helped, alone = (drive(console(each, 3, battery_fraction=0.9), 8) for each in (assistance, None))
    assert [each.order.tobytes() for each in helped] == [each.order.tobytes() for each in alone]
    assert helped[-1].observation.moved_m > 0 and {each.pilot for each in helped} == {"human"}


@pytest.mark.parametrize("assistance", ["copilot", "filter"])
def test_driving_on_with_a_short_circuit_is_overruled_at_the_short_step(assistance):
    operator = console(assistance, 3.2, **SHORTED)
    entries = drive(operator, 8)
    assert (entries[0].pilot, entries[0].order["activity"]) == (assistance, Activity.SHED_LOAD)
    assert np.diff([each.observation.time_h for each in entries]).max() < 3 / 3600
    assert not entries[-1].observation.known_remedies
    assert sum("shed load" in message and "Veto" in message for message in operator.messages) == 1


def test_the_budget_shows_and_outlasts_a_rewind_and_a_resume():
    operator = console("copilot,budget=2", 3.2, **SHORTED)
    drive(operator, 4)
    assert "1 of 2" in operator.screen_text and "The copilot chose shed load" in operator.screen_text
    folder = operator.operations.close()
    record = open_record(folder)
    assert verify(record).verified

    operator.fly(resume(record, folder))
    operator.operations.fly_from_here()
    operator.wait_until(lambda: "of 2" in operator.screen_text)
    assert "1 of 2" in operator.screen_text
    operator.press("home", "return")
    operator.wait_until(lambda: "of 2" in operator.screen_text)
    assert "2 of 2" in operator.screen_text


def test_vetoes_fold_in_the_log_and_are_kept_in_the_record():
    operator = console("filter", 10, battery_fraction=0.3, tau=4)
    operations = operator.operations
    operations.warp = WARPS[-1]
    operator.press("i", "space")
    operator.wait_until(lambda: sum("Veto" in message for message in operator.messages) > 5)
    vetoes = [event for event in operations.record().events if event.kind == "veto"]
    assert len({event.message for event in vetoes}) > 1
    assert operator.screen_text.count("more since") == 1
    assert resume(operations.record(), Path()).record().events == operations.record().events


def test_a_queued_command_waits_out_an_intervention():
    operator = console(None, 3.2, **SHORTED)
    log, first = operator.operations.log, len(operator.operations.log)
    operator.press("f8", "2", "t", "space")
    # A frame may fly several steps, so the log is asked and not the queue.
    operator.wait_until(lambda: len(log) >= first + 2)
    flown = [(each.pilot, each.order["activity"]) for each in log.entries[first : first + 2]]
    assert flown == [("filter", Activity.SHED_LOAD), ("human", Activity.DRIVE_TO_TARGET)]
    assert "you fly, with filter" in operator.screen_text


def test_the_record_flags_a_copilot_on_a_rover_that_it_never_met():
    operator = console(
        "copilot+filter", rover={"name": "light", "extends": "solar", "battery": {"capacity_wh": 224}}
    )
    drive(operator, 1)
    (caution,) = operator.operations.record().summary["cautions"]
    assert caution == "copilot+filter has weights trained on solar and mmrtg, and flew light."


def test_an_assistant_that_fails_is_switched_off():
    operator = console("copilot,weights=gone")
    operator.press("space")
    operator.wait_until(lambda: operator.operations.paused)
    assert operator.operations.helm.assistant is None and "no such weights file" in operator.screen_text
    with pytest.raises(InputError, match="copilot"):
        parse_assistance("co-pilot")
