"""Running `rover` for the tests of batch work."""

import json
import subprocess
import sys
import time

from rover_sim import Fleet, load_controller
from rover_sim.cli.app import app
from rover_sim.control.controller import controller_seeds

ROVER = [sys.executable, "-m", "rover_sim"]


def rover_json(capsys, *arguments):
    """In this process, so an InputError is raised as it is."""
    capsys.readouterr()
    status = app([*map(str, arguments), "--json"], standalone_mode=False)
    assert not status
    return json.loads(capsys.readouterr().out)


def start(*arguments):
    return subprocess.Popen([*ROVER, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def wait_until(condition, limit_s=200):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def flown(scenarios, name):
    catalog, setups = scenarios.packed()
    fleet, controller = Fleet.from_setups(catalog, setups), load_controller(name)
    controller.reset_batch(controller_seeds(setups["seed"]))
    observations = fleet.observe()
    while not fleet.done.all():
        observations = fleet.step(controller.act_batch(observations))
    return fleet.outcomes
