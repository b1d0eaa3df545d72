"""Why the filter replaced a command, in numbers and in words."""

from typing import NamedTuple

from rover_sim.toolkit import STEP_H, Command

# By the last word of a quantity's name.
_UNITS = {
    "fraction": (100, " %"),
    "reserve": (100, " %"),
    "c": (1, " K"),
    "deg": (1, "°"),
    "h": (1, " h"),
    "w": (1, " W"),
    "wh": (1, " Wh"),
    "m": (1, " m"),
    "mbit": (1, " Mbit"),
    "sinkage": (1, " wheel radii"),
}
# Quantities whose excess would tell a reader nothing.
_COUNTS = ("critical_late", "unremedied", "stalled", "risky_relay")


class Veto(NamedTuple):
    proposed: Command
    chosen: Command
    constraint: str
    level: str
    margin: float  # below zero, in the constraint's own unit
    time_h: float  # when it would have been deepest
    in_h: float  # how far ahead that is
    quantity: str

    def __str__(self) -> str:
        proposed, chosen = (
            each.activity.name.lower().replace("_", " ") for each in (self.proposed, self.chosen)
        )
        breach = f"break {self.constraint.replace('_', ' ')} ({self.level}){self._excess}"
        breach = "lose the rover" if self.constraint == "loss" else breach
        when = f"in {self.in_h:.1f} h" if self.in_h > 1.5 * STEP_H else "at once"
        return f"{proposed.capitalize()} would {breach} {when}: {chosen} instead"

    @property
    def _excess(self) -> str:
        if self.quantity in _COUNTS:
            return ""
        scale, unit = _UNITS.get(self.quantity.rpartition("_")[2], (1, ""))
        return f" by {float(f'{-self.margin * scale:.2g}'):g}{unit}"
