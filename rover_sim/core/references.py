"""Specs that a file may give by name, by path, or inline with `extends`."""

from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import ValidationInfo, model_validator

from rover_sim.core.documents import load_file, locate, shipped, validate
from rover_sim.core.errors import in_field, suggest
from rover_sim.core.spec import Spec, plain_word


class Referable(Spec):
    shipped_in: ClassVar[str] = ""

    @classmethod
    def load(cls, reference: Any) -> Self:
        """From a shipped name, a path, a mapping or an instance."""
        return validate(cls, reference, cls.__name__.lower())

    @model_validator(mode="wrap")
    @classmethod
    def _follow(cls, given: Any, handler: Any, info: ValidationInfo) -> Any:
        chain = info.context or ()
        if isinstance(given, str | Path):
            return cls._from_file(given, chain)
        if isinstance(given, dict) and "extends" in given:
            if given["extends"] is None:
                raise ValueError("extends: needs a shipped name or a file")
            with in_field("extends"):
                base = cls._from_file(str(given["extends"]), chain).model_dump()
            given = _merged(base, {key: value for key, value in given.items() if key != "extends"})
        return handler(given)

    @classmethod
    def _from_file(cls, reference: str | Path, chain: tuple[Path, ...]) -> Any:
        path = locate(reference, cls.shipped_in, chain)
        if cls.shipped_in and path in shipped(cls.shipped_in).values():
            return _load_shipped(cls, path)
        return load_file(cls, path, chain)


@cache
def _load_shipped(model: type[Referable], path: Path) -> Referable:
    return load_file(model, path)


def _merged(base: Any, changes: Any) -> Any:
    """Mappings merge. A list is replaced, but its items merge with the base's items of the same name."""
    if isinstance(base, dict) and isinstance(changes, dict):
        if changes.get("extends") or changes.get("preset"):
            return changes  # it names a base of its own, which this one's values would bury
        merged = dict(base)
        for key, value in changes.items():
            with in_field(key):
                merged[key] = _merged(base.get(key), value)
        return merged
    if isinstance(base, list) and isinstance(changes, list):
        named = {item["name"]: item for item in base if isinstance(item, dict) and "name" in item}
        return [_merged_item(named, item) for item in changes]
    return changes


def _merged_item(named: dict[str, Any], item: Any) -> Any:
    if isinstance(item, dict):
        return _merged(named.get(plain_word(str(item.get("name")))), item)
    if not named or not isinstance(item, str) or {".", "/"} & set(item):  # the last is a file
        return item
    if plain_word(item) not in named:
        hint = f"{suggest(plain_word(item), named)} (for a file, write ./{item})"
        raise ValueError(f"{item} is not in what this extends; {hint}")
    return named[plain_word(item)]
