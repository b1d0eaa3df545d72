"""The causal transformer. A step is one token, so a context of 20 steps costs 20 tokens and not 60."""

from typing import NamedTuple, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from autonomy.decision_transformer.gauges import FLAGS, Gauges
from autonomy.decision_transformer.tokens import SOL_STEPS, Goal, Priority, Tokens
from autonomy.learning.fields import Phase
from rover_sim.toolkit import ACTIONS, Spec

_FORBIDDEN = -1e4


class Size(Spec):
    layers: int = Field(default=2, ge=1, le=48)
    width: int = Field(default=128, ge=8, le=2048)
    heads: int = Field(default=4, ge=1, le=64)
    context: int = Field(default=20, ge=1, le=1024, description="Steps that each layer attends to.")

    @model_validator(mode="after")
    def _divides(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"a width of {self.width} cannot be shared among {self.heads} heads")
        return self


class Judgement(NamedTuple):
    """Logits."""

    action: Tensor
    priority: Tensor
    criticality: Tensor


class Cache:
    """Each layer's keys and values for the last `context` steps, in a ring."""

    def __init__(self, size: Size, missions: int, device: torch.device) -> None:
        shape = (size.layers, 2, missions, size.heads, size.context, size.width // size.heads)
        self.rings = torch.zeros(shape, device=device).unbind()
        self.steps = 0


class Block(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads = size.heads
        self.norms = nn.ModuleList(nn.RMSNorm(size.width, eps=1e-5) for _ in range(2))
        self.query_key_value = nn.Linear(size.width, 3 * size.width, bias=False)
        self.mix = nn.Linear(size.width, size.width, bias=False)
        self.widen = nn.Linear(size.width, 4 * size.width)
        self.narrow = nn.Linear(4 * size.width, size.width, bias=False)
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, stream: Tensor, bias: Tensor, ring: Tensor | None = None, slot: int = 0) -> Tensor:
        before_attention, before_widening = self.norms
        projected = self.query_key_value(before_attention(stream)).float()
        # Query, key and value, each as (batch, head, step, channel).
        parts = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if ring is not None:
            ring[:, :, :, slot] = parts[1:, :, :, 0]
        query, key, value = parts if ring is None else (parts[0], *ring)
        # On short windows the fused kernel's backward pass costs more than all the rest of an update.
        with torch.autocast(stream.device.type, enabled=False):
            weights = torch.add(bias, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1)
            attended = weights @ value
        stream = stream + self.mix(attended.transpose(1, 2).flatten(2))
        return stream + self.narrow(self.widen(before_widening(stream)).relu_())


class Network(nn.Module):
    slopes: Tensor
    starts: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size, self.gauges = size, Gauges()
        self.embed = nn.Linear(self.gauges.size + ACTIONS + len(Goal._fields), size.width, bias=False)
        # At zero, a flag that training never raised has no effect, where chance weights would have some.
        self.flags = nn.Linear(FLAGS.stop - FLAGS.start, size.width, bias=False)
        nn.init.zeros_(self.flags.weight)
        counts = torch.tensor([ACTIONS + 1, len(Priority), SOL_STEPS, len(Phase), 2])
        self.labels = nn.EmbeddingBag(int(counts.sum()), size.width, mode="sum")
        nn.init.normal_(self.labels.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(size) for _ in range(size.layers))
        self.norm = nn.RMSNorm(size.width, eps=1e-5)
        self.heads = nn.Linear(size.width, ACTIONS + len(Priority) + 1)
        self.register_buffer("starts", counts.cumsum(0) - counts, persistent=False)
        # Attention fades with age at each head's own rate (ALiBi), so cached keys need no position.
        self.register_buffer(
            "slopes", 2 ** -torch.linspace(0, 6, size.heads)[:, None, None], persistent=False
        )

    def forward(self, tokens: Tokens, cache: Cache | None = None) -> Judgement:
        """Tokens are (batch, step). With a `cache` there is one step, which follows those that it holds.

        Windows are padded at their end, where the causal mask hides the padding from every real step.
        """
        device, context = self.starts.device, self.size.context
        state, mask, returns, *labels = (torch.as_tensor(each, device=device) for each in tokens)
        named = torch.stack(labels, -1).flatten(0, 1) + self.starts
        stream = self.embed(torch.cat([self.gauges(state), mask, returns], -1))
        stream = self.labels(named).view(stream.shape) + stream + self.flags(state[..., FLAGS].float())
        if cache is None:
            steps = torch.arange(stream.shape[1], device=device)
            ages, oldest = steps[:, None] - steps, context - 1
        else:
            ages, oldest = (cache.steps - torch.arange(context, device=device)[None]) % context, cache.steps
        bias = (-self.slopes * ages).masked_fill((ages < 0) | (ages > oldest), -torch.inf)[None]
        for layer, block in enumerate(self.blocks):
            stream = block(stream, bias, *((cache.rings[layer], cache.steps % context) if cache else ()))
        if cache:
            cache.steps += 1
        action, priority, criticality = (
            self.heads(self.norm(stream)).float().split([ACTIONS, len(Priority), 1], -1)
        )
        return Judgement(action.masked_fill(~mask, _FORBIDDEN), priority, criticality[..., 0])
