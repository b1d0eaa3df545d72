"""Whether a learned controller is flying a rover that it was trained on."""

from collections.abc import Iterable
from typing import Any

from rover_sim.core.documents import shipped
from rover_sim.rover.spec import Rover

_UNNAMED = {"name": "", "description": ""}


def described(rovers: Iterable[Rover]) -> list[dict[str, Any]]:
    """In full, as JSON, for `trained_on`: a name would still fit after its file was edited."""
    return [rover.model_dump(mode="json", exclude_defaults=True) for rover in rovers]


def cautions(controller: Any, label: str, rovers: Iterable[Rover]) -> list[str]:
    """`trained_on` lists rovers by name or `described`. A wrapper keeps what it wraps in `controller`."""
    found = []
    for rover in rovers:
        part = controller
        while part is not None:
            known = getattr(part, "trained_on", None)
            if known and not any(_is_same(each, rover) for each in known):
                names = [each if isinstance(each, str) else each.get("name", "") for each in known]
                flown = f"a different {rover.name}" if rover.name in names else rover.name
                found.append(f"{label} has weights trained on {' and '.join(names)}, and flew {flown}.")
            part = getattr(part, "controller", None)
    return list(dict.fromkeys(found))


def _is_same(known: str | dict[str, Any], rover: Rover) -> bool:
    """By its parameters. A shipped name stands for that file's; of any other, only the name is known."""
    if isinstance(known, str):
        if known not in shipped(Rover.shipped_in):
            return known == rover.name
        known = described([Rover.load(known)])[0]
    return known | _UNNAMED == described([rover])[0] | _UNNAMED
