"""The BC reader and translation, against worked examples; and what they do with bad files."""

import re
from random import Random

import pytest

from autonomy.pacman import parsing, planner, translation
from autonomy.pacman.domain import SHIPPED_LAWS, load_domain
from autonomy.pacman.parsing import parse_laws, read_laws
from autonomy.pacman.planner import Planner
from autonomy.pacman.transitions import Transitions
from rover_sim import InputError

LAMP = """sort level = 0..2.
variable N : level.
fluent on, charge : level.
defined lit.
action flip, crank.
inertial on, charge.
flip causes on if not on.
flip causes not on if on.
crank causes charge = N + 1 if charge = N.
nonexecutable crank if on.
lit if on, charge >= 2.
default not lit.
goal light: lit.
"""


def uniform(state, actions):
    return [1 / len(actions)] * len(actions)


def shortest(text, start):
    laws = parse_laws(text)
    return [step.action for step in Planner(laws).plan(start, laws.goals[0], uniform, Random(0))]


def test_effects_inertia_static_laws_and_nonexecutability():
    system = Transitions(parse_laws(LAMP))
    assert system.state({"on": "true", "charge": "2"}) == ("true", "2", "true")
    assert system.moves(("false", "1", "false")) == {
        "flip": ("true", "1", "false"),
        "crank": ("false", "2", "false"),
    }
    assert system.moves(("true", "1", "false")) == {"flip": ("false", "1", "false")}
    assert system.moves(("false", "2", "false")) == {"flip": ("true", "2", "true")}  # no level 3
    assert shortest(LAMP, ("true", "0", "false")) == ["flip", "crank", "crank", "flip"]


def test_a_default_yields_to_an_action_as_in_the_leaking_container():
    system = Transitions(
        parse_laws("""
        sort amount = 0..9. variable X : amount. fluent held : amount. action fill, wait.
        default held = X after held = X + 3.
        default held = 0 after held < 3.
        fill causes held = 9.
        goal empty: held = 0.""")
    )
    assert system.moves(("7",)) == {"fill": ("9",), "wait": ("4",)}
    assert system.moves(("2",)) == {"fill": ("9",), "wait": ("0",)}


def test_a_recursive_static_law_gives_indirect_effects_and_supports_no_loop():
    system = Transitions(
        parse_laws("""
        sort valve = 1..3. variable V : valve. fluent open(valve). defined wet(valve). action turn(valve).
        inertial open(V).
        turn(V) causes open(V).
        wet(1) if open(1).
        wet(V + 1) if wet(V), open(V + 1).
        wet(V) if wet(V + 1), open(V + 1).
        default ~wet(V).
        goal flood: wet(3).""")
    )
    dry = system.state({"open(1)": "false", "open(2)": "true", "open(3)": "true"})
    assert dry[3:] == ("false",) * 3
    assert system.moves(dry) == {"turn(1)": ("true",) * 6}


def test_impossible_forbids_states_and_the_actions_that_lead_to_them():
    system = Transitions(parse_laws(LAMP + "impossible on, charge = 0."))
    assert [*system.moves(("false", "0", "false"))] == ["crank"]
    with pytest.raises(InputError, match="rule out the present state, in which on, charge = 0"):
        system.state({"on": "true", "charge": "0"})


def test_laws_that_leave_an_outcome_open_are_refused():
    with pytest.raises(InputError, match="line 3: on can be both false and true after crank"):
        Transitions(parse_laws(LAMP + "on ifcons on after crank.")).moves(("false", "0", "false"))


def test_an_impossible_goal_is_reported_with_its_line():
    with pytest.raises(InputError, match=r"line 13: goal light is impossible: .* from charge = 0"):
        shortest(LAMP + "nonexecutable crank if charge = 1.", ("false", "0", "false"))


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_STATES", 2, "2 states"), ("MAX_HORIZON", 2, "2 timestamps"), ("MAX_SEARCH_S", -1, "-1 s")],
)
def test_a_search_stops_at_its_limits(monkeypatch, limit, value, message):
    monkeypatch.setattr(planner, limit, value)
    with pytest.raises(
        InputError, match=f"line 13: goal light was not reached within the limit of {message}"
    ):
        shortest(LAMP, ("false", "0", "false"))


def test_laws_that_hide_a_hard_problem_are_given_up_on(monkeypatch):
    monkeypatch.setattr(translation, "MAX_CONFLICTS", 50)
    pigeons = """sort bird = 1..10. sort hole = 1..9. variable A, B : bird. variable H : hole.
        fluent on. inertial on. action flip. defined home(bird) : hole.
        default home(A) = H. impossible home(A) = H, home(B) = H, A < B. goal g: on."""
    with pytest.raises(InputError, match="too hard"):
        Transitions(parse_laws(pigeons)).state({"on": "true"})


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("flip causes onn.", "onn is not declared above; did you mean on?"),
        ("nonexecutible flip.", "did you mean nonexecutable?"),
        ("flip causes on\nflip causes on.", "expected a full stop before `flip`"),
        ("flip causes", "ends in the middle"),
        ("flip causes charge = 7.", "7 does not fit charge"),
        ("flip causes charge.", "charge needs a value"),
        ("flip causes charge > 1.", "one value"),
        ("flip causes lit.", "only static laws"),
        ("flip(1) causes on.", "takes 0 arguments, not 1"),
        ("lit if flip.", "not the action flip"),
        ("lit if on < 2.", "not a number"),
        ("fluent on.", "already declared on line 3"),
        ("fluent if.", "keyword"),
        ("fluent loose.", "add `inertial loose.`"),
        ("goal g: charge = N.", "cannot hold a variable"),
        ("lit if on & lit.", "'&' has no meaning"),
        ("version 2.", "reads version 1"),
        ("sort s = 5..1.", "from 1 to 200"),
        ("sort s = 0..999999.", "from 1 to 200"),
        ("sort s = 0..99999999999.", "limit of 6"),
        ("fluent " + "x" * 61 + ".", "limit of 60"),
        ("sort s = 1..40. fluent f(s, s).", "limit of 1,000 values"),
        ("sort s = 1..40. action a(s, s).", "limit of 200 actions"),
        ("action a(level, level, level, level, level).", "limit of 4 arguments"),
        ("sort s = 1..200. variable A, B, C : s. lit if A < B, B < C.", "limit of 20,000 atoms"),
    ],
)
def test_a_mistake_names_its_line(statement, message):
    with pytest.raises(InputError, match=f"^mine.bc, line 14: .*{re.escape(message)}"):
        parse_laws(LAMP + statement, "mine.bc")


def test_files_read_the_same_however_they_are_saved(tmp_path):
    path, programs = tmp_path / "laws.bc", set()
    for content in (
        LAMP.encode(),
        LAMP.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        LAMP.replace(" ", "\N{NO-BREAK SPACE}\t").replace("\n", "\r").encode(),
        LAMP.replace("\n", " # 5 °C. flip\n").encode("cp1252"),
    ):
        path.write_bytes(content)
        programs.add(translation.translate(read_laws(path), 1))
    assert len(programs) == 1
    for content, message in (
        (b"", "no fluent"),
        (LAMP.encode("utf-16"), "save it as UTF-8"),
        (b"%" * (parsing.MAX_BYTES + 1), "limit of 100,000 bytes"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_laws(path)


def test_mutated_laws_either_work_or_are_refused_by_name():
    rng, words, worked = Random(0), re.findall(r"\w+|\.\.|[<>]=|\S|\n", LAMP), 0
    extras = [*words, *"( ) - ~ ! != < 00 true false after ifcons when fact impossible \0 é 😀".split()]  # noqa: SIM905
    for _ in range(1500):
        mutated = list(words)
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(mutated))
            mutated[place : place + rng.randint(0, 2)] = rng.choices(extras, k=rng.randint(0, 2))
        try:
            laws = parse_laws(" ".join(mutated))
            search = Planner(laws)
            start = search.transitions.state({each: name.values[0] for each, name in laws.fluents.items()})
            search.plan(start, laws.goals[0], uniform, rng)
            worked += 1
        except InputError as error:
            assert re.match(r"laws, line \d+: |laws: the static laws rule out", str(error))
    assert worked > 50  # so the solver was fuzzed too


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("action rest(depth),", "action parc, rest(depth),", "no action parc; did you mean park?"),
        ("level = 0..5", "level = 0..9", "battery is sensed"),
    ],
)
def test_laws_must_fit_the_rover(write, old, new, message):
    with pytest.raises(InputError, match=rf"mine.bc, line \d+: .*{re.escape(message)}"):
        load_domain(write("mine.bc", SHIPPED_LAWS.read_text().replace(old, new)))
