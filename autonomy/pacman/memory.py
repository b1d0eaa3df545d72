"""What PACMAN has learned, as a weights file. Weights go by name, so they outlast an edit of the laws."""

from pathlib import Path
from typing import Any

import numpy as np

from autonomy.learning.weights import load_trained, save_weights
from autonomy.pacman.apprentice import Apprentice, Lesson
from autonomy.pacman.laws import Laws

METHOD = "pacman"
_LARGEST = 1e9


def save_memory(path: Path, learner: Apprentice, laws: Laws, about: dict[str, Any]) -> None:
    actions = sorted({*learner.habits.preferences, *learner.preferences})
    tables = {
        "critic": [learner.habits.values],
        "habits": [learner.habits.preferences[action] for action in actions],
        "lessons": [learner.preferences[action] for action in actions],
    }
    features = sorted({feature for rows in tables.values() for row in rows for feature in row})
    arrays = {
        name: np.array([[row.get(feature, 0.0) for feature in features] for row in rows])
        for name, rows in tables.items()
    }
    names = {"features": features, "actions": actions, "fluents": [*laws.fluents]}
    save_weights(path, METHOD, arrays, about | names | {"heard": learner.heard})


def load_memory(reference: str | Path | None, learner: Apprentice, laws: Laws) -> dict[str, Any]:
    """Fills `learner` from this file or the shipped one, and returns what the file says of itself."""
    saved = load_trained(reference, METHOD)

    def rows(name: str) -> list[dict[str, float]]:
        if not (np.abs(saved.arrays[name]) <= _LARGEST).all():
            raise ValueError(f"a weight in {name} is too large")
        return [dict(zip(saved.about["features"], row, strict=True)) for row in saved.arrays[name].tolist()]

    with saved.unpacking():
        (learner.habits.values,) = rows("critic")
        learner.habits.preferences.update(zip(saved.about["actions"], rows("habits"), strict=True))
        learner.preferences.update(zip(saved.about["actions"], rows("lessons"), strict=True))
        if saved.about.get("fluents") == [*laws.fluents]:  # else its lessons' states mean nothing here
            learner.heard = [_lesson(laws, *each) for each in saved.about["heard"]]
    return saved.about


def _lesson(laws: Laws, state: list[str], choices: list[str], action: str, approved: bool) -> Lesson:
    if len(state) != len(laws.fluents) or action not in choices:
        raise ValueError(f"the lesson on {action} is damaged")
    return Lesson(tuple(map(str, state)), tuple(map(str, choices)), str(action), bool(approved))
