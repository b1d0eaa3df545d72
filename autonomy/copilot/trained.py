"""A copilot's weights file."""

from pathlib import Path
from typing import Any, NamedTuple, Self

from autonomy.copilot.asked import Asked
from autonomy.copilot.network import Network, Scales, arrays_by_name, layers_in_order
from autonomy.copilot.situations import CHOICES, FEATURES
from autonomy.learning.weights import load_trained, save_weights

METHOD = "copilot"


class Trained(NamedTuple):
    network: Network
    only: Asked | None  # the terms that it was trained for, unless it was trained for all
    about: dict[str, Any]

    @classmethod
    def load(cls, reference: str | Path | None) -> Self:
        weights = load_trained(reference, METHOD)
        with weights.unpacking():
            about = weights.about
            network = Network(layers_in_order(weights.arrays), Scales(**about["scales"]))
            network.check(FEATURES, len(CHOICES))
            return cls(network, None if about["only"] is None else Asked(**about["only"]), about)

    def save(self, path: Path) -> None:
        only = self.only and self.only.model_dump(exclude_none=True)
        header = {"scales": self.network.scales._asdict(), "only": only}
        save_weights(path, METHOD, arrays_by_name(self.network.layers), self.about | header)
