"""Spoilt files, a full disk and Ctrl-C each get a message, and cost nothing that was finished."""

import json
import random
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
import yaml

from rover_sim import InputError, load_scenario
from rover_sim.core.documents import shipped
from tests.batches import ROVER, wait_until
from tests.mishaps import disk_full_past

ODD_VALUES = [
    "",
    "null",
    "-1",
    "1e999",
    ".nan",
    "[]",
    "{}",
    "[[1]]",
    "{a: b}",
    "é\x00",
    "*x",
    "9" * 40,
    "true",
    "../",
]


def test_a_spoilt_scenario_loads_or_gets_a_message(write):
    rng, loaded = random.Random(0), 0
    texts = [path.read_text("utf-8") for path in shipped("scenarios").values()]
    texts.append(yaml.safe_dump(load_scenario("compound").model_dump(mode="json", exclude={"rover"})))
    for _ in range(500):
        lines = rng.choice([*texts, *5 * texts[-1:]]).splitlines()
        place = rng.randrange(len(lines))
        line, cut = lines[place], rng.randrange(len(lines[place]) + 1)
        odd = rng.choice(ODD_VALUES)
        lines[place] = rng.choice(
            [f"{line.partition(':')[0]}: {odd}", line[:cut] + odd + line[cut:], line[:cut]]
        )
        with suppress(InputError):
            load_scenario(write("spoilt.yaml", "\n".join(lines)))
            loaded += 1
    assert 20 < loaded < 480


@pytest.mark.parametrize(
    ("kind", "folder"),
    [
        ("scenario", "scenarios"),
        ("recipe", "scenarios/recipes"),
        ("rover", "assets/rovers"),
        ("site", "assets/sites"),
        ("anomaly", "assets/anomalies"),
    ],
)
def test_the_schema_passes_shipped_files_and_catches_a_misspelt_key(rover, kind, folder):
    schema = jsonschema.Draft202012Validator(json.loads(rover("schema", kind).out))
    for path in shipped(folder).values():
        document = json.loads(json.dumps(yaml.safe_load(path.read_bytes()), default=str))
        schema.validate(document)
        assert not schema.is_valid(document | {"discription": ""})


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_full_disk_leaves_the_earlier_record_whole(rover):
    rover("run", "nominal", "--out", "run")
    before = contents(".")
    with disk_full_past(50_000):
        result = rover("run", "dust-storm", "--out", "run", "--overwrite")
    assert (result.status, "cannot be written" in result.err) == (2, True)
    assert contents(".") == before


def test_a_benchmark_goes_on_after_a_full_disk(rover):
    arguments = ("bench", "smoke", "-c", "greedy", "--workers", 1, "--json", "--out")
    digest = json.loads(rover(*arguments, "whole").out)["digest"]
    with disk_full_past(25_000):
        assert "cannot be written" in rover(*arguments, "parts").err
    assert list(Path("parts/shards").glob("*.done"))
    assert json.loads(rover(*arguments, "parts").out)["digest"] == digest


def test_ctrl_c_keeps_finished_shards_and_says_how_to_go_on(tmp_path):
    command = [*ROVER, "generate", "--count", "50000", "--workers", "1", "--out", tmp_path / "set"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: list(tmp_path.glob("set/shards/*.done")))
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    assert (process.returncode, "The same command goes on" in message, "Traceback" in message) == (
        130,
        True,
        False,
    )
    assert list(tmp_path.glob("set/shards/*.done"))


def test_a_scripted_flight_never_imports_torch():
    code = "import sys, rover_sim.cli.app as cli; cli.app(['run', 'nominal'], standalone_mode=False)"
    code += "; assert 'torch' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode == 0


def test_weights_on_another_rover_are_flagged_and_markup_stays_text(rover, write):
    write("light.yaml", "{name: <b>light</b>, extends: solar, battery: {capacity_wh: 300}}")
    write("short.yaml", "{name: <script>x</script>, sols: 0.2}")
    assert "caution" not in rover("run", "short.yaml", "-c", "dt").err
    result = rover("run", "short.yaml", "-c", "dt+filter", "--rover", "light.yaml", "--out", "run")
    page = Path("run/report.html").read_text("utf-8")
    assert "trained on mmrtg and solar, and flew <b>light</b>" in result.err
    assert "and flew &lt;b&gt;light" in page
    assert "<script>x" not in page
