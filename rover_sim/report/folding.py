"""Folding events that repeat, for the report's log and the console's."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rover_sim.mission.events import Event


def folded(events: Iterable[Event]) -> Iterator[list[Event]]:
    """Runs of one message. Vetoes make a run though they differ, as each gives its own margin."""
    runs = groupby(events, lambda event: event.kind == "veto" or event.message)
    return (list(run) for _, run in runs)
