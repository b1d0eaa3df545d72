"""The same search for every method's settings, on seeds of its own.

A method gets one setting for each task: a learner is not told which teacher it has.
"""

import math
from collections import Counter
from itertools import permutations, product
from random import Random

from autonomy.pacman.parsing import read_laws
from benchmarks.papers.pacman_learners import SearchPlanner
from benchmarks.papers.pacman_tasks import TASKS, TEACHERS
from benchmarks.papers.pacman_trials import AIDED, METHODS, PUBLISHED, episodes_to_near_best, returns

TUNING_SEEDS = range(100, 106)
RANDOM_TRIALS, NEARBY_TRIALS = 25, 55
GIVE_UP_BEHIND = 2.0  # a trial's score over the best one's, on the same runs


def _log_episodes(counts, runs):
    """Methods are compared by ratios, so this is the sum over the teachers of the log of their counts."""
    totals = Counter()
    for seed, teacher in runs:
        totals[teacher] += counts[seed, teacher]
    return sum(map(math.log, totals.values()))


def _search(task, name, starts=(), random_trials=RANDOM_TRIALS):
    """`starts` and random trials, then changes to the best so far.

    A trial takes the seeds in an order of its own. It is given up when it is far behind the best, or is not
    ahead after two seeds or any later one.
    """
    planner, rng, method = SearchPlanner(read_laws(task.laws_file)), Random(0), METHODS[name]
    space = method.space | (method.aids if name in AIDED else {})
    best, record, tried, starts = {}, {}, [], iter(starts)
    while len(tried) < random_trials + NEARBY_TRIALS:
        keys = space if len(tried) < random_trials else rng.sample([*space], rng.randint(1, 4))
        settings = next(starts, best | {key: rng.choice(space[key]) for key in keys})
        if settings in tried:
            continue
        tried.append(settings)
        counts = {}
        for seed, teacher in product(rng.sample(TUNING_SEEDS, len(TUNING_SEEDS)), TEACHERS):
            run = returns(task, method, settings, teacher, seed, planner)
            counts[seed, teacher] = episodes_to_near_best(task, teacher, run)
            must_lead = len(counts) > len(TEACHERS) and teacher == TEACHERS[-1]
            behind = _log_episodes(counts, counts) - _log_episodes(record, counts) if record else -math.inf
            if behind >= (0 if must_lead else GIVE_UP_BEHIND):
                break
        else:
            best, record = settings, counts
    typical = math.exp(_log_episodes(record, record) / len(TEACHERS)) / len(TUNING_SEEDS)
    print(f"{task.name}, {name}: {typical:.1f} episodes, {best}", flush=True)
    return best


def _first_round(task):
    """An aided baseline's search begins where the published one's ended: with no aid, and with them all."""
    tuned = {name: _search(task, name) for name in METHODS if name not in AIDED}
    for published, (name, method) in zip(PUBLISHED, AIDED.items(), strict=True):
        aids = ({key: values[place] for key, values in method.aids.items()} for place in (0, 1))
        tuned[name] = _search(task, name, [tuned[published] | each for each in aids])
    return tuned


def tune():
    """In a second round each search goes on from its best or the other task's, in case it was stuck."""
    first = {task.name: _first_round(task) for task in TASKS}
    return {
        task.name: {
            name: _search(task, name, [first[task.name][name], first[other.name][name]], 0)
            for name in METHODS
        }
        for task, other in permutations(TASKS)
    }
