"""Adam, with Muon (Jordan et al. 2024) for a network's hidden matrices if asked."""

from typing import Any

import torch

_MOMENTUM = 0.95
_MATRIX_PACE = 5  # their learning rate, over Adam's
_QUINTIC, _ITERATIONS = (3.4445, -4.775, 2.0315), 4


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Its singular values, moved near 1 by Newton-Schulz steps.

    `torch.optim.Muon` takes them in bfloat16, which on most CPUs costs more than the rest of a round.
    """
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix


class Optimiser:
    def __init__(self, layers: list[torch.Tensor], muon: bool) -> None:
        self._layers = [each.requires_grad_() for each in layers]
        self._matrices, others = (layers[:-2:2], [*layers[1::2], layers[-2]]) if muon else ([], layers)
        self._adam = torch.optim.Adam(others, fused=True)
        self._momenta = [torch.zeros_like(each) for each in self._matrices]

    @torch.no_grad()
    def descend(self, loss: torch.Tensor, learning_rate: float) -> None:
        for layer in self._layers:
            layer.grad = None
        loss.backward()
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
            gradient: Any = matrix.grad
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            direction = orthogonalised(gradient.lerp(momentum, _MOMENTUM))
            matrix.sub_(direction, alpha=_MATRIX_PACE * learning_rate)
