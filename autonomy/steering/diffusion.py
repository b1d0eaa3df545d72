"""The diffusion policy: a denoiser of routes that reads the map along its own estimate.

A noisy route is a true one plus white noise of a stated size on each waypoint. The first estimate is the best
linear one. Each stage then looks at the map round the latest estimate, and corrects it.
"""

import math
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from autonomy.learning.runs import has_bfloat16
from autonomy.steering.clearance import Places
from autonomy.steering.features import FEATURES, PAST_CONTACT, REACH, WAYPOINTS, read_map, turned
from autonomy.steering.losses import intrusion, miss, overrun
from autonomy.steering.settings import LEVELS

NOISE_LEVELS = tuple(40 * (0.3 / 40) ** (level / (LEVELS - 1)) for level in range(LEVELS))  # in cells
_GROUPS = 16  # of channels; each has its own way of mixing waypoints
_NOISE_KNOTS = 6
# A gate squares a large input, so six blocks can run away and overflow. Sound routes stay below about 100.
_MOST_ACTIVATION = 1000.0


class Block(nn.Module):
    """Mixes along the route, then across channels. Channels come first, so neither needs a transpose."""

    def __init__(self, width: int) -> None:
        super().__init__()
        gaps = torch.arange(WAYPOINTS)[:, None] - torch.arange(WAYPOINTS)
        spreads = torch.logspace(-0.3, 1.2, _GROUPS)[:, None, None]
        leads = (torch.arange(_GROUPS) % 3 - 1)[:, None, None]
        self.mixing = nn.Parameter(torch.softmax(-((gaps / spreads - leads) ** 2), 1))
        self.widen, self.narrow = nn.Linear(2 * width, 2 * width, False), nn.Linear(width, width, False)

    def forward(self, hidden: Tensor) -> Tensor:  # (width, routes * waypoints)
        mixed = (hidden.view(_GROUPS, -1, WAYPOINTS) @ self.mixing).view_as(hidden)
        value, gate = (self.widen.weight @ torch.cat([hidden, mixed])).chunk(2)
        hidden = torch.addmm(hidden, self.narrow.weight, value * functional.silu(gate))
        return hidden.clamp(-_MOST_ACTIVATION, _MOST_ACTIVATION)


class Stage(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.read = nn.Linear(FEATURES + 2 + _NOISE_KNOTS, width, False)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(blocks)))
        self.head = nn.Linear(width, 2, False)
        nn.init.zeros_(self.head.weight)


class DiffusionPolicy(nn.Module):
    modes: Tensor  # the principal shapes of a route's east or north coordinate, as columns
    variances: Tensor

    def __init__(self, width: int = 64, stages: int = 3, blocks: int = 2) -> None:
        super().__init__()
        self.sizes = {"width": width, "stages": stages, "blocks": blocks}
        self.stages = nn.ModuleList(Stage(width, blocks) for _ in range(stages))
        self.register_buffer("modes", torch.eye(WAYPOINTS))
        self.register_buffer("variances", torch.ones(WAYPOINTS))

    def prepare(self, routes: Tensor) -> None:
        """Fit the Gaussian that gives first estimates."""
        rows = routes.mT.flatten(0, 1).double()
        variances, modes = torch.linalg.eigh(rows.T @ rows / len(rows))
        self.modes.copy_(modes)
        self.variances.copy_(variances.clamp(1e-6))

    def gaussian_routes(self, white: Tensor) -> Tensor:
        return self.modes * self.variances.sqrt() @ white

    def _linear_estimate(self, noisy: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """And the error to expect of it."""
        kept = self.variances / (self.variances + noise[:, None] ** 2)
        estimate = (noisy.mT @ self.modes * kept[:, None]) @ self.modes.T
        return estimate.mT, noise * kept.mean(1).sqrt()

    def estimates(self, places: Places, noisy: Tensor, noise: Tensor, fast: bool = False) -> list[Tensor]:
        """Of the clean routes, one from each stage. `fast` computes in bfloat16."""
        estimate, error = self._linear_estimate(noisy, noise)
        knots = torch.linspace(math.log(NOISE_LEVELS[-1]), math.log(NOISE_LEVELS[0]), _NOISE_KNOTS)
        level = torch.exp(-((noise.log() - knots.to(noise)[:, None]) ** 2))[..., None].expand(
            -1, -1, WAYPOINTS
        )
        found, hidden = [], None
        for stage in cast(list[Stage], self.stages):
            features, headings = read_map(places, estimate)
            residual = turned(noisy - estimate.detach(), headings, back=True) / noise[:, None, None]
            inputs = torch.cat([features, residual.asinh().permute(2, 0, 1), level]).flatten(1)
            with torch.autocast(noisy.device.type, torch.bfloat16, fast):
                read = stage.read.weight @ inputs
                hidden = stage.blocks(read if hidden is None else hidden + read)
                move = (stage.head.weight @ hidden).T
            stride = error[:, None, None] + 1 + 2 * features[PAST_CONTACT, ..., None]
            estimate = estimate + stride * turned(move.float().reshape_as(estimate), headings)
            found.append(estimate)
        return found

    def denoise(self, places: Places, noisy: Tensor, noise: float) -> Tensor:
        fast = has_bfloat16(torch.device("cpu"))
        estimate = self.estimates(places, noisy, noisy.new_full((len(noisy),), noise), fast)[-1]
        return estimate.nan_to_num().clamp(-REACH, REACH)  # on a map unlike any in training, it can diverge

    def loss(self, places: Places, routes: Tensor, fast: bool) -> Tensor:
        low, high = math.log(0.8 * NOISE_LEVELS[-1]), math.log(1.1 * NOISE_LEVELS[0])
        noise = routes.new_empty(len(routes)).uniform_(low, high).exp()
        drag = self._drag_into_hazards(places, routes)
        noisy = routes + drag + noise[:, None, None] * torch.randn_like(routes)
        expected = (self._linear_estimate(noisy, noise)[1] ** 2 + drag.square().mean((1, 2)) + 0.1).sqrt()
        *early, last = self.estimates(places, noisy, noise, fast)
        total = miss(last, routes, expected) + 0.2 * sum(miss(each, routes, expected) for each in early)
        return (total + (4 * intrusion(places, last) + 6 * overrun(places, last)) / (1 + noise)).mean()

    def _drag_into_hazards(self, places: Places, routes: Tensor) -> Tensor:
        """Smooth errors that put some routes across a hazard, which white noise alone almost never does.

        A denoiser that had not met one would leave it there.
        """
        share, size, tear, sharpness, chance = torch.rand(5, len(routes), 1, 1, device=routes.device)
        straightened = self._linear_estimate(routes, 30 * size.flatten())[0] - routes
        bend = self.modes * self.variances**0.35 @ torch.randn_like(routes)
        bend *= 0.5 * 16**size / bend.square().mean((1, 2), keepdim=True).sqrt()
        drag = share * straightened + (1 - share) * bend
        # Half are dragged only from some waypoint on, as when guidance has torn a route across a wall.
        ahead = torch.linspace(0, 1, WAYPOINTS, device=routes.device)[:, None] - (2 * tear - 1.1)
        drag *= (ahead * 30**sharpness).clamp(0, 1)
        touching = torch.from_numpy(places.touch_hazards((routes + drag).numpy(force=True)))
        return drag * (touching.to(routes.device)[:, None, None] & (chance < 0.7))
