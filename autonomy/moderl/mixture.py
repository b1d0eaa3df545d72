"""Two GP experts and a GP gate, and natural-gradient ascent of their evidence lower bound.

No sample says which mode it came from. With the gate h, the bound is

    Σ_n E_q(h) log Σ_k Pr(k | h_n) exp(E_q(f_k) log p(y_n | f_k)) - KL[q(h)] - Σ_k KL[q(f_k)].

Expert 0 is the desired mode, and Pr(0 | h) = Φ(h).
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from autonomy.moderl.sparse import SparseGP
from rover_sim.toolkit import Array

NODES, _NODE_MASSES = np.polynomial.hermite_e.hermegauss(16)
NODE_WEIGHTS = _NODE_MASSES / _NODE_MASSES.sum()
_STEP = 0.7  # of the gate's natural gradient; whole steps can overshoot
_TINY = 1e-200


class Samples(NamedTuple):
    """Gate inputs with a batch axis are separate worlds, each with its own gate. All share the experts."""

    gate_inputs: Array  # (N, G), or (worlds, N / worlds, G)
    expert_inputs: Array  # (N, E)
    outputs: Array  # (N, O)


@dataclass(frozen=True, eq=False)
class Mixture:
    gate: SparseGP
    experts: tuple[SparseGP, ...]  # two, each a batch with a GP for each output
    noise: Array  # (2, O), variances
    noise_samples: float = 1.0  # how many samples `noise` counts for, as a prior

    def probability(self, gate_inputs: Array) -> Array:
        """Of the desired mode."""
        mean, variance = self.gate.predict(gate_inputs)
        return ndtr(mean / np.sqrt(1 + variance))

    def predict(self, expert_inputs: Array, mode: int = 0) -> tuple[Array, Array]:
        """The mean and variance (N, O) of the outputs in one mode, with its noise."""
        mean, variance = self.experts[mode].predict(expert_inputs)
        return mean.T, variance.T + self.noise[mode]

    def log_densities(self, samples: Samples) -> Array:
        """(2, N): of each sample under each expert's prediction."""
        predictions = (self.predict(samples.expert_inputs, mode) for mode in range(2))
        return np.array([_log_normal(np.square(samples.outputs - mean), each) for mean, each in predictions])

    def updated(self, samples: Samples, warm: Mixture | None, sweeps: int) -> Mixture:
        """The posterior of this prior, starting from `warm`, whose inducing points may differ.

        With no `warm`, all samples start in the desired mode, which makes expert 0 the quieter one.
        """
        model = warm or self
        fits = model.log_densities(samples) if warm else np.outer([0, -30], np.ones(len(samples.outputs)))
        sites = np.zeros((2, *samples.gate_inputs.shape[:-1]))
        for sweep in range(sweeps):
            share, wanted = _gate_terms(*model.gate.predict(samples.gate_inputs), fits)
            sites += (_STEP if sweep else 1) * (wanted - sites)
            experts, noise = [], np.empty_like(self.noise)
            for mode, weight in enumerate((share, 1 - share)):
                precision = weight / model.noise[mode][:, None]
                expert = self.experts[mode].conditioned(
                    samples.expert_inputs, precision, precision * samples.outputs.T
                )
                mean, variance = expert.predict(samples.expert_inputs)
                errors = np.square(samples.outputs - mean.T) + variance.T
                total = self.noise_samples * self.noise[mode] + weight @ errors
                noise[mode] = total / (self.noise_samples + weight.sum())
                fits[mode] = _log_normal(errors, noise[mode])
                experts.append(expert)
            gate = self.gate.conditioned(samples.gate_inputs, *sites)
            model = replace(self, gate=gate, experts=tuple(experts), noise=noise)
        return model


def _log_normal(squared_errors: Array, variances: Array) -> Array:
    return -0.5 * (squared_errors / variances + np.log(2 * math.pi * variances)).sum(-1)


def _gate_terms(mean: Array, variance: Array, fits: Array) -> tuple[Array, Array]:
    """Each sample's share in the desired mode, and the precision and shift that it gives the gate."""
    desired, other = np.exp(fits - fits.max(0)).reshape(2, *mean.shape, 1)
    gate = np.clip(mean[..., None] + np.sqrt(variance)[..., None] * NODES, -25, 25)
    inside = ndtr(gate) * desired
    evidence = inside + ndtr(-gate) * other + _TINY
    slope = np.exp(-0.5 * gate * gate) / math.sqrt(2 * math.pi) * (desired - other) / evidence
    # A mixture is not log-concave, and a negative precision could leave no distribution.
    precision = np.maximum((slope * (gate + slope)) @ NODE_WEIGHTS, 0)
    share = ((inside / evidence) @ NODE_WEIGHTS).ravel().clip(0, 1)
    return share, np.array([precision, slope @ NODE_WEIGHTS + precision * mean])
