"""Repairs and relays, as the baselines and the filter's backup all judge them."""

from rover_sim.toolkit import NO_ACTION, Action, Readings, Rover, kernel, remedy_action


@kernel
def repair_action(seen: Readings) -> int:
    """Any remedy but backing out, which is costly, and can wait until there is somewhere to go."""
    action = remedy_action(seen)
    if action == Action.BACK_OUT:
        return Action.PURGE.value if seen.backlog_mbit > 0 else NO_ACTION
    return action


@kernel
def relay_latency_h(rover: Rover) -> float:
    """From a pass until the slowest orbiter has sent its data on. Readings do not say whose pass is next."""
    slowest_h = 0.0
    for index in range(rover.radio.relay_count):
        slowest_h = max(slowest_h, rover.radio.relays[index].latency_h)
    return slowest_h + rover.radio.relay_delay_h
