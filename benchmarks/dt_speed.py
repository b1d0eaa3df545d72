"""The network beside transformers' DecisionTransformerModel: python -m benchmarks.dt_speed

Needs the `bench` extra. Both have the same width, depth, heads and context, and one thread.
"""

import time

import numpy as np
import torch
from transformers import DecisionTransformerConfig, DecisionTransformerModel

from autonomy.decision_transformer.controller import DecisionTransformer
from autonomy.decision_transformer.fitting import descend, loss_on, optimiser_for
from autonomy.decision_transformer.lessons import Lesson, Windows
from autonomy.decision_transformer.network import Cache, Network, Size
from autonomy.decision_transformer.tokens import Goal, Tokens
from autonomy.learning.runs import has_bfloat16
from rover_sim import Fleet, load_set
from rover_sim.toolkit import ACTIONS, FLAT_SIZE
from rover_sim.toolkit.flights import fly_set

WINDOWS, MISSIONS = 64, 128


def least_s(work, repeats=3):
    work()
    spans = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        spans.append(time.process_time() - began)
    return min(spans)


def peer_inputs(batch):
    state = torch.as_tensor(batch.tokens.state)
    return {
        "states": state,
        "actions": torch.nn.functional.one_hot(torch.as_tensor(batch.action).clamp(min=0), ACTIONS).float(),
        "returns_to_go": torch.as_tensor(batch.tokens.returns[..., :1]),
        "timesteps": torch.as_tensor(batch.tokens.step_of_sol),
        "attention_mask": torch.ones(state.shape[:2], dtype=torch.long),
    }


def compare(size, flights):
    windows, rng = Windows([Lesson(flights, Goal(4, 1, 1), 1)], size.context), np.random.default_rng(0)
    ours = Network(size)
    shape = {"hidden_size": size.width, "n_layer": size.layers, "n_head": size.heads, "max_ep_len": 96}
    no_dropout = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}  # which would slow it
    peer = DecisionTransformerModel(
        DecisionTransformerConfig(
            state_dim=FLAT_SIZE, act_dim=ACTIONS, action_tanh=False, **shape, **no_dropout
        )
    )
    our_optimiser, peer_optimiser = optimiser_for(ours), torch.optim.AdamW(peer.parameters(), fused=True)
    batch = windows.draw(WINDOWS, rng)
    inputs, labels = peer_inputs(batch), torch.as_tensor(batch.action).flatten()
    for halved in sorted({False, has_bfloat16(torch.device("cpu"))}):

        def our_update(halved=halved):
            loss_on(ours, windows.draw(WINDOWS, rng), halved).backward()
            descend(ours, our_optimiser, 1e-4)

        def peer_update(halved=halved):
            with torch.autocast("cpu", torch.bfloat16, enabled=halved):
                logits = peer(**inputs).action_preds
            torch.nn.functional.cross_entropy(
                logits.float().flatten(0, 1), labels, ignore_index=-1
            ).backward()
            descend(peer, peer_optimiser, 1e-4)

        report(
            f"{size.layers} x {size.width}, training windows in {'bfloat16' if halved else 'float32'}",
            WINDOWS,
            our_update,
            peer_update,
        )
    batch = windows.draw(MISSIONS, rng)
    step, cache = Tokens(*(each[:, :1] for each in batch.tokens)), Cache(size, MISSIONS, torch.device("cpu"))
    inputs = peer_inputs(batch)
    with torch.inference_mode():
        report(
            f"{size.layers} x {size.width}, decisions",
            MISSIONS,
            lambda: ours(step, cache),
            lambda: peer.eval()(**inputs),
        )


def report(what, count, ours, peer):
    our_s, peer_s = least_s(ours), least_s(peer)
    print(f"{what}: {count / our_s:,.0f} a second against {count / peer_s:,.0f}, {peer_s / our_s:.1f} times")


def through_the_controller(count):
    fleet, controller = (
        Fleet.from_setups(*load_set("recovery-v1").part(0, count).packed()),
        DecisionTransformer(),
    )
    seen, spent_s = fleet.observe(), 0.0
    for _ in range(100):
        began = time.process_time()
        actions = controller.act_batch(seen)
        spent_s += time.process_time() - began
        seen = fleet.step(actions)
    print(f"-c dt, {count} missions: {1e4 * spent_s / count:.0f} microseconds a decision")


if __name__ == "__main__":
    torch.set_num_threads(1)
    flown = fly_set(load_set("smoke"), "flight-rules")
    for each in (Size(), Size(layers=3, heads=1), Size(layers=6, width=256, heads=8)):
        compare(each, flown)
    for missions in (1, 500):
        through_the_controller(missions)
