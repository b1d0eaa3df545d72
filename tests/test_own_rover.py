"""Fair baselines for a user's own rover: retuning, limits from its file, and cautions on foreign weights."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from autonomy.tuning import search
from rover_sim import load_controller, load_set, measure_window
from rover_sim.toolkit import Rover, cautions, described
from tests.batches import flown

LIGHT = {"name": "light", "extends": "solar", "battery": {"capacity_wh": 224}}


@pytest.mark.parametrize(
    "name", ["dt", "noisy+copilot", "moderl", "diffusion", "diffusion,policy=act+filter"]
)
def test_shipped_weights_are_flagged_by_what_a_rover_is(name):
    renamed, disguised = (
        Rover.load({"name": "mine", "extends": "solar"}),
        Rover.load(LIGHT | {"name": "solar"}),
    )
    (caution,) = cautions(load_controller(name), name, [renamed, disguised])
    assert caution.endswith("flew a different solar.")


def test_a_description_fits_its_rover_under_any_name_until_it_is_edited():
    trained = SimpleNamespace(trained_on=json.loads(json.dumps(described([Rover.load(LIGHT)]))))
    assert not cautions(trained, "mine", [Rover.load(LIGHT), Rover.load(LIGHT | {"name": "copy"})])
    assert cautions(trained, "mine", [Rover.load(LIGHT | {"battery": {"capacity_wh": 300}})]) == [
        "mine has weights trained on light, and flew a different light."
    ]


def test_tuning_reports_on_the_scenarios_that_it_held_out(rover, monkeypatch):
    searched = []

    def timid(practice, rounds, rng):
        searched.extend(len(setups) for _, setups in practice)
        return {"morning_battery": 0.9}

    monkeypatch.setattr(search, "_search", timid)
    summary = json.loads(rover("train", "flight-rules", "smoke", "--out", "rules", "--json").out)
    smoke = load_set("smoke")
    assert searched[0] + summary["held_out"] == len(smoke)
    for name, text in (
        ("default", "flight-rules"),
        ("tuned", "flight-rules,thresholds=rules/thresholds.yaml"),
    ):
        science = np.mean([each.science for each in flown(smoke, text)[3::4]])
        assert summary[name]["science"] == pytest.approx(science)
    assert "morning_battery: 0.9" in Path("rules/thresholds.yaml").read_text()
    assert "The defaults did better" in rover("train", "flight-rules", "smoke", "--out", "rules").out


def test_each_round_of_tuning_draws_afresh_from_every_set():
    practice, rng = [("large", np.arange(3000)), ("small", np.arange(7))], np.random.default_rng(0)
    first, second = (dict(search._drawn(practice, rng)) for _ in range(2))
    assert (len(set(first["large"])), len(first["small"])) == (400, 1)
    assert len(set(first["large"]) & set(second["large"])) < 100
    assert sorted(dict(search._drawn(practice[1:], rng))["small"]) == list(range(7))


@pytest.mark.parametrize("name", ["moderl", "stop-on-slip", "diffusion"])
def test_controllers_built_on_flight_rules_take_its_thresholds(rover, write, name):
    write("idle.yaml", "{morning_battery: 1, evening_battery: 1}")
    write("short.yaml", "{sols: 0.15, battery_fraction: 0.2}")
    usual, idle = (
        json.loads(rover("run", "short.yaml", "-c", text, "--json").out)
        for text in (name, f"{name},thresholds=idle.yaml")
    )
    assert usual["distance_m"] > 0 == idle["distance_m"]


def test_the_procedures_allow_for_the_rovers_own_relay_latency():
    relays = [{"name": name, "latency_h": 8} for name in ("odyssey", "mro")]
    slow = (
        load_set("recovery-v1").scenario(77).changed(rover={"extends": "solar", "radio": {"relays": relays}})
    )
    assert measure_window(slow).verdict == "critical"  # only X-band meets its deadline
