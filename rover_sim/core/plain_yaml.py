"""YAML as mappings, lists and text, within limits on its size.

Scalars stay text for a model to read, as YAML's own guesses turn `10:30` into 630 and `no` into false.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from rover_sim.core.errors import InputError
from rover_sim.core.spec import plain_word

MAX_VALUES = 200_000  # counted with keys, and with aliases expanded
MAX_DEPTH = 20

Lines = dict[tuple[str | int, ...], int]
_TYPESET_MINUS = re.compile(r"^\N{MINUS SIGN}(?=[\d.]+$)")  # as in a number copied from a paper
_SYNTAX_HINTS = {
    "mapping values are not allowed": "give each key its own line and a plain space after its colon, put #"
    " before a title, and put quotes round text that holds a colon",
    "cannot start any token": "indent with spaces, not tabs, remove any ``` line, and quote text that starts"
    " with @ or %",
    "maximum nesting depth": f"it is nested deeper than the limit of {MAX_DEPTH}",
    "another document": "keep one to a file, with no --- after it",
}


def parse_mapping(content: bytes, path: Path) -> tuple[dict[str, Any], Lines]:
    """With the line of each value. `path` is for messages."""
    try:
        _check_before_composing(content, path)
        root = yaml.compose(content, Loader=yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, (error.context, error.problem)))
        hints = "".join(f"; {hint}" for sign, hint in _SYNTAX_HINTS.items() if sign in cause)
        raise InputError(f"{path}, line {line}: not valid YAML: {cause}{hints}") from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text ({error.reason}); save it as UTF-8") from error
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected lines of `key: value`, with a space after the colon")
    lines: Lines = {}
    return _plain(root, (), lines, path), lines


def _check_size(values: int, depth: int, path: Path) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{path}: more than the limit of {MAX_VALUES:,} values, counting aliases")
    if depth > MAX_DEPTH:
        raise InputError(f"{path}: nested deeper than the limit of {MAX_DEPTH}")


def _check_before_composing(content: bytes, path: Path) -> None:
    """Composing recurses in C, where deep nesting would overflow the stack."""
    values = depth = 0
    for event in yaml.parse(content, Loader=yaml.CBaseLoader):
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        _check_size(values, depth, path)


def _plain(node: yaml.Node, place: tuple[str | int, ...], lines: Lines, path: Path) -> Any:
    lines.setdefault(place, node.start_mark.line + 1)
    _check_size(len(lines), len(place), path)
    if isinstance(node, yaml.ScalarNode):
        if not node.style and node.value.lower() in ("", "~", "null"):
            return None
        return _TYPESET_MINUS.sub("-", node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*place, index), lines, path) for index, item in enumerate(node.value)]
    mapping: dict[str, Any] = {}
    for key_node, value in node.value:
        typed, line = key_node.value, key_node.start_mark.line + 1
        if not isinstance(typed, str):
            raise InputError(f"{path}, line {line}: a key must be a word")
        # A recipe weighs files by name, and their case matters.
        key = typed if "." in typed else plain_word(typed)
        if key in mapping:
            raise InputError(
                f"{path}, line {line}: {key} is already set on line {lines[(*place, key)]}; keep one of them"
            )
        lines[(*place, key)] = line
        mapping[key] = _plain(value, (*place, key), lines, path)
    shared = mapping.pop("<<", None)  # YAML's merge key
    for defaults in shared if isinstance(shared, list) else [shared or {}]:
        if not isinstance(defaults, dict):
            raise InputError(f"{path}, line {lines[(*place, '<<')]}: << needs a mapping")
        mapping = defaults | mapping
    return mapping
