"""Reading and writing the two kinds of policy."""

from pathlib import Path
from typing import Any

from autonomy.learning.runs import arrays_of, fill
from autonomy.learning.weights import load_trained, save_weights
from autonomy.steering.act import ActPolicy
from autonomy.steering.diffusion import DiffusionPolicy

Policy = DiffusionPolicy | ActPolicy
POLICIES: dict[str, type[Policy]] = {"diffusion": DiffusionPolicy, "act": ActPolicy}
_LARGEST_SIZES = {"width": 512, "latent": 512, "stages": 8, "blocks": 8, "corrections": 8}


def save_policy(path: Path, kind: str, policy: Policy, about: dict[str, Any]) -> None:
    save_weights(path, kind, arrays_of(policy), about | {"sizes": policy.sizes})


def load_policy(kind: str, weights: str | None) -> tuple[Policy, dict[str, Any]]:
    """And what its header says of it."""
    saved = load_trained(weights, kind)
    with saved.unpacking():
        sizes = dict(saved.about["sizes"])
        for name, size in sizes.items():
            if not 1 <= size <= _LARGEST_SIZES[name]:
                raise ValueError(f"{name} must be from 1 to {_LARGEST_SIZES[name]}")
        policy = POLICIES[kind](**sizes)
        fill(policy, saved.arrays)
    return policy.eval().requires_grad_(False), saved.about
