"""The reference pages' examples run, and their tables leave nothing out."""

import re
import shlex
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from autonomy.baselines.flight_rules import Thresholds
from rover_sim import Outcome, Scenario
from rover_sim.cli.app import app
from rover_sim.core.layout import dtype_of
from rover_sim.mission.readings import FLAT_SLICES, Readings
from rover_sim.mission.reward import TERMS
from rover_sim.mission.telemetry import CHANNELS
from rover_sim.rover.driving import Manner
from rover_sim.terrain.tile import Cell

DOCS = Path(__file__).parents[1] / "docs"


def text_of(*pages):
    return "".join((DOCS / f"{page}.md").read_text("utf-8") for page in pages)


@pytest.mark.parametrize(
    "page",
    [
        *("scenarios", "extending", "controllers", "interface", "formats", "cli", "learning", "tutorials"),
        *("filter", "dt", "moderl", "steering", "pacman", "copilot"),
    ],
)
def test_a_pages_examples_run_in_order(write, rover, page):
    """A block whose first line is a comment with a file's name is that file."""
    blocks = re.findall(r"^```(yaml|csv|python|sh)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
    assert blocks
    for language, code in blocks:
        if file := re.match(r"# (\S+\.(yaml|csv|py))\n", code):
            write(file[1], code)
        elif language == "python":
            exec(code, {})
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                result = rover(*arguments)
                assert (program, result.status) == ("rover", 0), result.err


def keys_under(hint):
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        return {
            key for name, each in hint.model_fields.items() for key in (name, *keys_under(each.annotation))
        }
    return {key for each in get_args(hint) for key in keys_under(each)}


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        (["scenarios", "extending"], keys_under(Scenario) - set(TERMS)),
        (["controllers"], Thresholds.model_fields),
        (["interface"], [*dtype_of(Readings).names, *TERMS]),
        (["formats"], [*CHANNELS, *(each.name for each in fields(Outcome))]),
        (["formats"], [*dtype_of(Cell).names, *dtype_of(Manner).names]),
        (["cli"], [each.name or each.callback.__name__ for each in app.registered_commands]),
    ],
)
def test_every_name_is_documented(pages, names):
    documented = set(re.findall(r"`(\w+)[` (]", text_of(*pages)))
    assert set(names) - documented == set()


def test_the_flat_fields_are_listed_in_their_order():
    table = text_of("interface").partition("| Field |")[2].partition("\n\n")[0]
    first_column = " ".join(line.split("|")[1] for line in table.splitlines()[1:])
    assert re.findall(r"`(\w+)`", first_column) == list(FLAT_SLICES)


def test_the_readmes_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (DOCS.parent / "README.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("True ")
