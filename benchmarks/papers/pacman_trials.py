"""The methods that are compared, one run of one, and how soon it comes near the best return."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from random import Random

from benchmarks.papers.pacman_baselines import ActorCriticWithFeedback, Bql, TamerRl
from benchmarks.papers.pacman_learners import PlainPacman, SweptPacman

MISLED_EPISODES = 20  # misleading feedback stops after these; helpful feedback never does
EPISODES = 80
MARGIN, STREAK = 2, 5  # near-best: within this much of the best return, in this many episodes running
MOST_COUNTED = EPISODES - MISLED_EPISODES - STREAK + 2  # stands for a run that never gets there

SWEPT, PLAIN, ALONE = "PACMAN, swept", "PACMAN, plain", "Planner alone"
PUBLISHED = {"BQL": Bql, "TAMER+RL": TamerRl, "Actor-critic": ActorCriticWithFeedback}
AIDED = {f"{name}, aided": method for name, method in PUBLISHED.items()}
METHODS = {SWEPT: SweptPacman, PLAIN: PlainPacman} | PUBLISHED | AIDED


def returns(task, method, settings, teacher, seed, planner) -> Iterator[float]:
    learner, chance = method(task, planner, Random(seed), settings), Random(f"teacher {seed}")
    for episode in range(EPISODES):
        silent = teacher is None or (teacher.misleading and episode >= MISLED_EPISODES)
        yield learner.episode(
            (lambda state, action: None) if silent else partial(teacher.judge, task, chance)
        )


def episodes_to_near_best(task, teacher, run) -> int:
    """The first episode of the first streak, counted from the end of feedback where it misleads."""
    streak, first = 0, MISLED_EPISODES * bool(teacher and teacher.misleading)
    for count, value in enumerate(islice(run, first, first + EPISODES - MISLED_EPISODES), 1):
        streak = streak + 1 if value >= task.best_return - MARGIN else 0
        if streak == STREAK:
            return count - STREAK + 1
    return MOST_COUNTED
