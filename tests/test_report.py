"""The report of a flight, and its explanation of the ending."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from rover_sim import Action, Mission, fly, load_scenario
from rover_sim.mission.record import FlightRecord
from rover_sim.report.explaining import explain
from rover_sim.report.flight import write_report
from rover_sim.report.resources import resource_charts
from tests.missions import repeat, small_scenario, with_anomaly


class Page(HTMLParser):
    def __init__(self, mission, folder, controller=""):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        write_report(FlightRecord.of(mission, controller), folder)
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def words_in(svg):
    return {each.text for each in ElementTree.parse(svg).findall(".//{*}text")}


def why(mission):
    return " ".join(explain(FlightRecord.of(mission)))


def test_the_report_shows_the_map_the_charts_and_the_ending(tmp_path):
    mission = fly("dust-storm", "greedy")
    page = Page(mission, tmp_path)
    assert page.tags.count("svg") == 2 and "image" in page.tags
    figures = [link for link in page.links if not link.startswith(("#", "data:"))]
    assert figures == ["report-figures/traverse.svg", "report-figures/resources.svg"]
    assert {"East (m)", "Lost", "10"} <= words_in(tmp_path / figures[0])
    assert "Battery (% usable)" in words_in(tmp_path / figures[1])
    for text in (why(mission), "Lost", mission.outcome.digest, f"{mission.outcome.distance_m:.0f} m"):
        assert text in page.text


def test_users_text_stays_text(tmp_path):
    text = "<script>$\\frac{$&amp;</script>"
    instrument = {"name": text, "power_w": 1, "duration_min": 1, "data_mbit": 1, "value": 1}
    scenario = small_scenario(
        name=text,
        description=text,
        rover={"extends": "solar", "name": text, "instruments": [instrument]},
        anomalies=[{"kind": {"extends": "power_anomaly", "name": text}, "at_h": 3}],
    )
    page = Page(fly(scenario), tmp_path, controller=text)
    assert "script" not in page.tags and page.text.count(text) >= 7


def test_users_text_stays_text_in_a_benchmarks_figures(rover, tmp_path):
    labels = ["$a^2$ <b>&", "_$\\frac{$", "火星\x01"]
    named = [word for label in labels for word in ("-c", f"safe-mode,label={label}")]
    assert rover("bench", "smoke", *named, "--workers", 1, "--out", "bench").status == 0
    for name in ("overall", "by-anomaly"):
        assert {*labels[:2], "火星\ufffd"} <= words_in(tmp_path / f"bench/report-figures/{name}.svg")


def test_a_long_missions_bands_reach_its_extremes():
    record = FlightRecord.of(fly(small_scenario(sols=41), "safe-mode"))
    _, battery, *_ = resource_charts(record).axes
    high, edges_h, low = battery.patches[1].get_data()
    charge = 100 * record.telemetry["battery_fraction"]
    assert (low.min(), high.max(), edges_h[-1]) == (
        charge.min(),
        charge.max(),
        record.telemetry["time_h"][-1],
    )


def test_a_flight_of_no_steps_and_no_targets_has_a_report(tmp_path):
    assert "In progress" in Page(Mission(small_scenario(targets=0)), tmp_path).text


@pytest.mark.parametrize(
    ("scenario", "controller", "pattern"),
    [
        (
            "dust-storm",
            "greedy",
            r"battery was exhausted.*dust storm began at 20\.\d h.*most of all for avionics",
        ),
        ("sensor-fault", "greedy", "most of all for heaters"),
        ("thermal-fault", "greedy", r"lost to cold.*electronics reached -5\d °C"),
        ("sand-trap", "greedy", r"dug itself in.*wheels turned through \d+ m"),
        ("instrument-fault", "greedy", r"never left the rover, behind \d+ Mbit of backlog"),
        ("communication-loss", "greedy", r"reached Earth at \S+ h; the deadline was 48\.0 h"),
        (
            "communication-loss",
            "flight-rules",
            r"was over at.*switched to the other radio at.*was on Earth by",
        ),
        ("compound", "safe-mode", "never made a critical product: drill of target 0"),
    ],
)
def test_the_explanation_gives_the_cause(scenario, controller, pattern):
    assert re.search(pattern, why(fly(scenario, controller)))


def test_the_explanation_names_a_conjunction():
    assert "behind the Sun" in why(fly(load_scenario("wheel-fault", start="2019-08-31", sols=2)))
    assert "behind the Sun" not in why(fly("wheel-fault"))


def test_the_explanation_says_when_a_fault_went_unnoticed():
    mission = with_anomaly("wheel_fault", settings={"detection_delay_h": 99})
    repeat(mission, Action.SLEEP, 96)
    assert "was never detected" in why(mission)
