"""What is learned about sand, and the weights file that keeps it."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autonomy.learning.weights import load_trained, save_weights
from autonomy.moderl.ground import CUES, MOST_SAMPLES, Ground
from autonomy.moderl.mixture import Mixture, Samples
from autonomy.moderl.sparse import SparseGP
from rover_sim import InputError
from rover_sim.toolkit import Array

METHOD = "moderl"
_MIXTURES = {"with_cues": len(CUES), "slip_only": 0}
_PARTS = ("gate", "firm", "loose")


class Memory(NamedTuple):
    """Of one map, as in `Ground`."""

    slips: Array
    looks: Array


@dataclass(frozen=True, eq=False)
class SandModel:
    with_cues: Mixture  # each is the prior of a mission
    slip_only: Mixture
    about: dict[str, Any]
    memories: dict[str, Memory] = field(default_factory=dict)  # by the map's fingerprint

    def recall(self, ground: Ground) -> None:
        memory = self.memories.get(ground.fingerprint) if self.memories else None
        if memory and memory.looks.shape == ground.looks.shape:
            ground.slips, ground.looks = memory.slips.copy(), memory.looks.copy()

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for name in _MIXTURES:
            mixture = getattr(self, name)
            arrays |= {f"{name}.noise": mixture.noise, f"{name}.noise_samples": float(mixture.noise_samples)}
            for part, gp in zip(_PARTS, (mixture.gate, *mixture.experts), strict=True):
                arrays |= {f"{name}.{part}.{each.name}": getattr(gp, each.name) for each in fields(gp)}
        for key, memory in self.memories.items():
            arrays |= {f"{key}.{name}": each for name, each in memory._asdict().items()}
        save_weights(path, METHOD, arrays, self.about | {"cues": CUES, "maps": list(self.memories)})

    @classmethod
    def load(cls, reference: str | Path | None) -> SandModel:
        saved = load_trained(reference, METHOD)
        with saved.unpacking():
            if tuple(saved.about["cues"]) != CUES:
                raise InputError(f"{saved.path}: cues: are not those of this release, so train it again")
            with_cues, slip_only = (_mixture(saved.arrays, name) for name in _MIXTURES)
            memories = {key: _memory(saved.arrays, key) for key in saved.about["maps"]}
        return cls(with_cues, slip_only, saved.about, memories)


def _mixture(arrays: dict[str, Array], name: str) -> Mixture:
    gate, *experts = (
        SparseGP(**{each.name: arrays[f"{name}.{part}.{each.name}"] for each in fields(SparseGP)})
        for part in _PARTS
    )
    mixture = Mixture(gate, tuple(experts), arrays[f"{name}.noise"], arrays[f"{name}.noise_samples"].item())
    scales = [mixture.noise, *(each for gp in (gate, *experts) for each in (gp.lengthscales, gp.variance))]
    if (
        mixture.noise.shape != (2, 1)
        or mixture.noise_samples <= 0
        or any((each <= 0).any() for each in scales)
    ):
        raise ValueError(f"{name} needs positive scales, and a noise for each expert")
    # Wrong shapes should fail now, not in flight.
    sample = Samples(np.zeros((1, 2 + _MIXTURES[name])), np.zeros((1, 1)), np.zeros((1, 1)))
    mixture.updated(sample, mixture, 1)
    return mixture


def _memory(arrays: dict[str, Array], key: str) -> Memory:
    slips = arrays[f"{key}.slips"]
    if slips.shape[1:] != (4,):
        raise ValueError(f"{key}.slips needs four columns")
    return Memory(slips[:MOST_SAMPLES], arrays[f"{key}.looks"].astype(np.uint8))
