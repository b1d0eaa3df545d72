"""The file that `rover label` writes."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import NonNegativeInt

from autonomy.preferences.pairs import LEFT_SHARES, Comparison
from rover_sim import InputError
from rover_sim.toolkit import Spec, choice, read_within, validate
from rover_sim.toolkit.batches import write_json

MAX_BYTES = 20_000_000


class Choice(Spec):
    scenario: str  # with the pilots, it shows whether a dataset is the one that was labelled
    pilots: tuple[str, str]
    episodes: tuple[NonNegativeInt, NonNegativeInt]  # left and right
    preferred: Annotated[str, choice(*LEFT_SHARES)]
    by: str  # `person`, or `scripted: NAME`

    @classmethod
    def between(
        cls, facts: Sequence[Mapping[str, Any]], pair: tuple[int, int], preferred: str, by: str
    ) -> Self:
        left, right = (facts[episode] for episode in pair)
        pilots = left["pilot"], right["pilot"]
        return cls(scenario=left["scenario"], pilots=pilots, episodes=pair, preferred=preferred, by=by)

    @property
    def comparison(self) -> Comparison:
        return Comparison(*self.episodes, LEFT_SHARES[self.preferred])


class _File(Spec):
    format: Literal["rover-sim choices"]
    version: Literal[1]
    choices: list[Choice]


def save_choices(path: Path, choices: Sequence[Choice]) -> None:
    write_json(path, _File(format="rover-sim choices", version=1, choices=list(choices)).model_dump())


def load_choices(path: Path, facts: Sequence[Mapping[str, Any]]) -> list[Choice]:
    """`facts` are those of the dataset that was labelled."""
    content = read_within(path, MAX_BYTES)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as choices from `rover label`: {error}") from error
    choices = validate(_File, document, path).choices
    for number, each in enumerate(choices):
        if max(each.episodes) >= len(facts) or each != Choice.between(
            facts, each.episodes, each.preferred, each.by
        ):
            raise InputError(f"{path}: choices[{number}]: was made on another dataset")
    return choices
