"""What a user brings to training: flights, choices between them, and weights to start from."""

import hashlib
from pathlib import Path
from typing import Any

import torch

from autonomy.decision_transformer.curriculum import MAX_FLIGHTS
from autonomy.decision_transformer.fieldwork import compact
from autonomy.decision_transformer.policy import METHOD, Model
from autonomy.learning.runs import arrays_of
from autonomy.learning.weights import shipped_weights
from autonomy.preferences.choices import Choice, load_choices
from rover_sim import InputError
from rover_sim.toolkit.flights import Dataset, Trajectory


class Sources:
    def __init__(
        self, dataset: Path | None = None, choices: Path | None = None, start: str | Path | None = None
    ) -> None:
        self.flights: list[Trajectory] = []
        made: list[Choice] = []
        if choices and not dataset:
            raise InputError("--choices needs the --dataset that they were made on")
        if dataset:
            stored = Dataset(dataset)
            if len(stored) > MAX_FLIGHTS:
                raise InputError(f"{dataset}: holds more than the limit of {MAX_FLIGHTS:,} flights")
            if choices and not (made := load_choices(choices, stored.facts)):
                raise InputError(f"{choices}: holds no choices")
            self.flights = [compact(each) for each in stored.read()]
        self.comparisons = [each.comparison for each in made]
        self.labelled_by = sorted({each.by for each in made})
        weights = shipped_weights(METHOD) if start == METHOD else start
        self.start = None if weights is None else Model.load(weights, torch.device("cpu"))

    def digests(self) -> dict[str, Any]:
        """So that a run resumes only on what it began with."""
        arrays = arrays_of(self.start.network).values() if self.start else ()
        parts = {
            "dataset": [each.scenario.encode() + each.actions.tobytes() for each in self.flights],
            "list_of_choices": [repr(self.comparisons).encode()],
            "start": [each.tobytes() for each in arrays],
        }
        return {name: hashlib.sha256(b"".join(each)).hexdigest()[:16] for name, each in parts.items()}
