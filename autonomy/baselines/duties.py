"""Repairs, as the baselines and the filter's backup all judge them."""

from rover_sim.toolkit import NO_ACTION, Action, Readings, kernel, remedy_action


@kernel
def repair_action(seen: Readings) -> int:
    """Any remedy but backing out, which is costly, and can wait until there is somewhere to go."""
    action = remedy_action(seen)
    if action == Action.BACK_OUT:
        return Action.PURGE.value if seen.backlog_mbit > 0 else NO_ACTION
    return action
