"""The sample-based planner and the actor-critic, on the paper's examples."""

import json
import math
from collections import Counter
from dataclasses import replace
from itertools import islice
from random import Random

import pytest

from autonomy.pacman import planner as planning
from autonomy.pacman.actor_critic import ActorCritic, Rates
from autonomy.pacman.parsing import parse_laws, read_laws
from autonomy.pacman.planner import Planner
from benchmarks.papers.pacman import SETTINGS_FILE
from benchmarks.papers.pacman_learners import SearchPlanner, SweptPacman
from benchmarks.papers.pacman_tasks import TASKS, TEACHERS, Teacher
from benchmarks.papers.pacman_trials import METHODS, PLAIN, SWEPT, returns
from benchmarks.papers.pacman_verdicts import Verdicts
from tests.test_pacman_laws import uniform

CELLS = """sort cell = 1..3. variable C : cell. fluent at : cell. inertial at. action left, right.
    right causes at = C + 1 if at = C. left causes at = C - 1 if at = C. goal end: at = 3."""
ON_TASKS = pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)


def test_the_papers_example_moves_idles_and_moves():
    planner = Planner(laws := parse_laws(CELLS))
    samples = ("right left right", "right left right", "right right left")
    facts = tuple(tuple(zip([("1",), ("2",), ("3",)], each.split(), strict=True)) for each in samples)
    assert planner.solve(("1",), laws.goals[0], facts) == ("right", None, "right")
    assert planner.solve(("1",), laws.goals[0], facts[:2]) is None


@ON_TASKS
def test_the_laws_give_the_worlds_transitions(task):
    moves = Planner(read_laws(task.laws_file)).transitions.moves
    for state, results in task.world.items():
        told = moves(state)
        assert told.keys() == {action for action, (after, _) in results.items() if after != state}
        assert all(results[action][0] in (after, None) for action, after in told.items())


@ON_TASKS
def test_clingo_and_forward_search_agree(monkeypatch, task):
    monkeypatch.setattr(planning, "_SOLVES_PER_GROUNDING", 8)
    laws = read_laws(task.laws_file)
    for_seeds = [
        [planner.plan(task.start, laws.goals[0], uniform, Random(seed)) for seed in range(12)]
        for planner in (Planner(laws), SearchPlanner(laws))
    ]
    assert for_seeds[0] == for_seeds[1]
    assert len(set(map(tuple, for_seeds[0]))) > 6


def test_skipping_useless_draws_leaves_the_plans_distribution_as_it_was():
    laws = parse_laws("""sort cell = 1..3. variable C : cell. fluent at : cell. inertial at.
        action step, jump, back. step causes at = C + 1 if at = C. back causes at = 1.
        jump causes at = 3 if at = 1. goal end: at = 3.""")
    planner, rng, start, goal = Planner(laws), Random(0), ("1",), laws.goals[0]
    weights = {"step": 0.8, "jump": 0.1, "back": 2.0}

    def policy(state, actions):
        return [weights[each] / sum(map(weights.get, actions)) for each in actions]

    def in_full():
        facts, plan = (), None
        while plan is None:
            options = {state: [*planner.transitions.moves(state)] for state in (("1",), ("2",))}
            facts += (tuple((at, rng.choices(each, policy(at, each))[0]) for at, each in options.items()),)
            plan = planner.solve(start, goal, facts)
        return next(filter(None, plan))

    full = Counter(in_full() for _ in range(300))
    skipping = Counter(planner.plan(start, goal, policy, rng)[0].action for _ in range(4000))
    # A jump wins if it is drawn first, or before the second step is: a tie goes to the emptier plan.
    jump, second = 1 / 9, 2 / 7
    exact = jump + (1 - jump) * jump / (1 - (1 - jump) * (1 - second))
    assert full["jump"] / 300 == pytest.approx(exact, abs=0.085)  # three standard errors
    assert skipping["jump"] / 4000 == pytest.approx(exact, abs=0.024)


@pytest.mark.parametrize("patience", [1, 100])
def test_a_policy_that_shuns_a_needed_action_still_gets_a_plan(monkeypatch, patience):
    monkeypatch.setattr(planning, "PATIENCE", patience)
    laws = parse_laws(CELLS)
    plan = Planner(laws).plan(
        ("1",), laws.goals[0], lambda _, actions: [float(each == "left") for each in actions], Random(0)
    )
    assert [step.action for step in plan] == ["right", "right"]


def learner(**rates):
    return ActorCritic(lambda state: state, Rates(**rates))


def test_the_critic_finds_a_chains_discounted_values():
    chain = learner(critic=0.5, discount=0.9)
    for _ in range(60):
        chain.criticise(("a",), -1, ("b",), duration=2)
        chain.criticise(("b",), 5, None)
    assert (chain.value(("a",)), chain.value(("b",))) == pytest.approx((-1 + 0.81 * 5, 5))


def test_feedback_replaces_the_critics_error_in_the_softmax_gradient():
    for error, approved, step in ((-50, True, 2.0), (50, False, -2.0), (3, None, 0.3)):
        actor = learner(natural=False, feedback=2.0, actor=0.1)
        actor.learn(("s",), "abcd", "a", error, approved)
        assert [actor.preferences[each]["s"] for each in "ab"] == pytest.approx([0.75 * step, -0.25 * step])


def test_a_habit_stops_at_its_bound_and_can_be_unlearned():
    actor = learner(feedback=3.0, surest=6.0)
    for _ in range(100):
        actor.learn(("s", "t"), "abc", "a", 0, True)
    assert actor.policy(("s", "t"), "abc")[0] == pytest.approx(1 / (1 + math.exp(-6)))
    for _ in range(2):
        actor.learn(("s", "t"), "abc", "a", 0, False)
    assert actor.policy(("s", "t"), "abc")[0] == pytest.approx(0.5)


def test_a_teachers_reliability_is_found_from_its_agreement_with_itself():
    verdicts, rng = Verdicts(trust=0.9, trust_pairs=1), Random(0)
    for step in [*range(100)] * 20:
        verdicts.hear((str(step),), "go", (step % 2 == 0) != (rng.random() < 0.3))
    assert verdicts.reliability == pytest.approx(0.7 - 0.3, abs=0.06)  # three standard errors
    verdicts.hear(("new",), "go", True)
    assert verdicts.evidence(("new",), "go") == pytest.approx(math.log(0.7 / 0.3), abs=0.15)
    assert not verdicts.forget_if_silent() and verdicts.forget_if_silent() and not verdicts.votes


def tuned(task, name):
    return json.loads(SETTINGS_FILE.read_text())[task.name][name]


@pytest.mark.parametrize("name", [SWEPT, PLAIN])
def test_reward_does_not_reach_the_actor_while_feedback_comes_on_every_step(name):
    task, teacher = TASKS[0], Teacher(misleading=False, infrequent=False, inconsistent=True)
    planner = SearchPlanner(read_laws(task.laws_file))
    harmless = replace(task, rule=lambda state, action, _: task.rule(state, action, True))

    def steps_taken(world, judge):
        taken, chance = [], Random(1)
        learner = METHODS[name](world, planner, Random(0), tuned(task, name))
        for _ in range(6):
            learner.episode(lambda *step: taken.append(step) or judge(task, chance, *step))
        return taken

    assert steps_taken(task, teacher.judge) == steps_taken(harmless, teacher.judge)
    assert steps_taken(task, lambda *_: None) != steps_taken(harmless, lambda *_: None)


def test_sweeping_finds_the_safe_way_by_meeting_each_danger_at_most_once():
    task, met = TASKS[0], Counter()
    learner = SweptPacman(task, SearchPlanner(read_laws(task.laws_file)), Random(0), tuned(task, SWEPT))
    found = [learner.episode(lambda *step: met.update([task.world[step[0]][step[1]]])) for _ in range(8)]
    assert {count for (_, reward), count in met.items() if reward == -10} == {1}
    assert found[0] < found[-1] == task.best_return


@ON_TASKS
@pytest.mark.parametrize("name", METHODS)
def test_each_method_learns_from_an_ideal_teacher(task, name):
    planner = SearchPlanner(read_laws(task.laws_file))
    run = returns(task, METHODS[name], tuned(task, name), TEACHERS[0], 0, planner)
    assert sorted(islice(run, 50, 61))[5] >= task.best_return - 2
