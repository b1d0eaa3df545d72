"""What a rover's file says of its relay orbiters."""

from rover_sim.toolkit import Rover, kernel


@kernel
def relay_latency_h(rover: Rover) -> float:
    """From a pass until the slowest orbiter has sent its data on. Readings do not say whose pass is next."""
    slowest_h = 0.0
    for index in range(rover.radio.relay_count):
        slowest_h = max(slowest_h, rover.radio.relays[index].latency_h)
    return slowest_h + rover.radio.relay_delay_h
