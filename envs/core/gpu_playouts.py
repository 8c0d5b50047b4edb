"""Whole games between random players, on a GPU."""

from typing import Final

import torch

from meeplezoo.envs.compiler import kernels
from meeplezoo.envs.core.gpu import Gpu, padded, rules_failed
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.kit.randomness import new_streams

_AT_ONCE: Final = 1 << 18  # enough to fill any GPU
_MOST_BYTES: Final = 1 << 30  # for the games that are being played


def play_out_on_gpu(
    opening: InnerState, count: int, seed: int, device: torch.device
) -> tuple[torch.Tensor, torch.Tensor]:
    """The returns and the decisions."""
    rules, gpu = opening.rules, Gpu(device, opening.rules.definition)
    width = padded(rules.num_actions)
    at_once = max(min(count, _AT_ONCE, _MOST_BYTES // (rules.slot_size + width)), 1)
    needed = count * 8 * (rules.players + 2) + at_once * (rules.slot_size + width)
    gpu.check_memory(f"{count:,} playouts", needed)
    start = (gpu.upload(opening.slots), gpu.upload(rules.raw_config))
    streams = gpu.upload(new_streams(seed, count))
    returns = streams.new_zeros((count, rules.players), dtype=torch.float64)
    decisions = streams.new_zeros(count)
    slots = streams.new_empty((at_once, rules.slot_size), dtype=torch.uint8)
    masks = streams.new_empty((at_once, width), dtype=torch.int8)
    for first in range(0, count, at_once):
        games = slice(first, first + at_once)
        some = (streams[games], returns[games], decisions[games])
        gpu.launch(kernels.playouts, at_once, *start, *some, slots, masks)
    if len(failed := (decisions < 0).nonzero()):
        raise rules_failed(f"playout {int(failed[0])}")
    return returns, decisions
