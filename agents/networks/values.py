"""The small network that values a position, in compiled code.

`training/network/values.py` is the same network in torch, and docs/td.md describes its weights.
"""

import math
from collections.abc import Collection
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.agents.networks.network import Weights, take_array
from meeplezoo.envs.compiler.drivers import clear
from meeplezoo.envs.compiler.slot import LEAD, OUTCOME
from meeplezoo.envs.compiler.vectors import load, nonzeros, positives, store
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.kit.intrinsics import lowest_bit
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.lean import compiled, compiled_apart

BLOCK: Final = 64  # units that are summed together, in vector registers
STEEPEST: Final = 6.0  # the greatest log of the lead's weight in the outcome
FIRST_ROW, INPUTS, BLOCKS = range(3)  # the columns of `layers`


class Packed(NamedTuple):
    """The weights as compiled code reads them."""

    rows: Array  # for each block of each layer: a row for each input, and then the biases
    layers: Array
    seats: int
    outcome_weight: float
    lead_scale: float


class Sums(NamedTuple):
    """What is kept from one position to the next, since the next differs in a few numbers."""

    observation: Array
    now: Array  # the same memory, in whole blocks
    before: Array  # the last observation
    first_layer: Array  # its sums for `before`, and in a last block those of `direct`
    units: Array  # of the layer in hand
    places: Array  # of the inputs that count
    amounts: Array


class ValueNetwork:
    """Raises ValueError if the weights do not fit."""

    def __init__(self, weights: Weights, inputs: int, player_counts: Collection[int]) -> None:
        self.weights, self.player_counts = weights, sorted(set(player_counts))
        unread, matrices = dict(weights), list[Array]()
        while not matrices or f"layers.{len(matrices)}.weight" in unread:
            name = f"layers.{len(matrices)}"
            weight = take_array(unread, f"{name}.weight", np.float32, 2)
            bias = take_array(unread, f"{name}.bias", np.float32, 1)
            if weight.shape != (len(bias), len(matrices[-1]) if matrices else inputs):
                raise ValueError(f"the layer {name} does not fit what comes before it")
            matrices.append(np.column_stack([weight, bias]))
        direct = take_array(unread, "direct.weight", np.float32, 2)
        scales = take_array(unread, "scales", np.float32, 1)
        seats = len(matrices[-1]) // 2
        fits = direct.shape == (2 * seats + 1, inputs) and len(direct) == len(matrices[-1])
        if not (fits and len(matrices) > 1 and max(player_counts) <= seats < BLOCK // 2):
            raise ValueError("its last layer and direct.weight do not fit its players")
        if unread or len(scales) != 2:
            raise ValueError(f"the array {min(unread, default='scales')!r} belongs to no layer")
        matrices[0] = np.vstack([_whole_blocks(matrices[0]), np.pad(direct, ((0, 0), (0, 1)))])
        self.packed = Packed(*_pack(matrices), seats, *scales.tolist())

    def identity(self) -> Identity:
        return Identity([self.packed.rows, self.packed.layers, self.weights["scales"]])

    def check_players(self, what: str, players: int) -> None:
        """At any other table, its values would be for other seats."""
        if players not in self.player_counts:
            counts = " or ".join(map(str, self.player_counts))
            raise ValueError(
                f"{what} has values for {counts} players and not for {players}, so it cannot play "
                f"there: train it with {players} among player_counts"
            )

    def new_sums(self) -> Sums:
        inputs, blocks = self.packed.layers[0, INPUTS], self.packed.layers[:, BLOCKS].max()
        most = max(inputs, blocks * BLOCK)
        now = np.zeros((-(-inputs // BLOCK), BLOCK), np.float32)
        return Sums(
            observation=now.ravel()[:inputs],
            now=now,
            before=now.copy(),
            first_layer=np.empty((blocks, BLOCK), np.float32),
            units=np.empty((blocks, BLOCK), np.float32),
            places=np.empty(most, np.int32),
            amounts=np.empty(most, np.float32),
        )


def _whole_blocks(matrix: Array) -> Array:
    return np.pad(matrix, ((0, -len(matrix) % BLOCK), (0, 0)))


def _pack(matrices: list[Array]) -> tuple[Array, Array]:
    parts, layers = list[Array](), []
    for matrix in map(_whole_blocks, matrices):
        layers.append((sum(map(len, parts)), matrix.shape[1] - 1, len(matrix) // BLOCK))
        parts += [block.T for block in np.split(matrix, len(matrix) // BLOCK)]
    # A row that straddles the processor's cache lines takes twice as long to read.
    room = np.empty((sum(map(len, parts)) + 1) * BLOCK, np.float32)
    rows = room[-room.ctypes.data % 64 // 4 :][: len(room) - BLOCK].reshape(-1, BLOCK)
    return np.concatenate(parts, out=rows), np.array(layers, np.int64)


@compiled
def set_to_biases(rows: Array, layer: Array, sums: Array) -> None:
    for block in range(layer[BLOCKS]):
        store(
            sums, block, load(rows, layer[FIRST_ROW] + (block + 1) * (layer[INPUTS] + 1) - 1, BLOCK)
        )


@compiled
def add_inputs(
    rows: Array, layer: Array, places: Array, amounts: Array, count: int, sums: Array
) -> None:
    for block in range(layer[BLOCKS]):
        first, total = layer[FIRST_ROW] + block * (layer[INPUTS] + 1), load(sums, block, BLOCK)
        for index in range(count):
            total = total + load(rows, first + places[index], BLOCK) * amounts[index]
        store(sums, block, total)


@compiled
def forget(network: Packed, sums: Sums) -> None:
    """Begin anew, so that no rounding is carried from one decision to another."""
    for block in range(len(sums.before)):
        clear(sums.before[block])
    set_to_biases(network.rows, network.layers[0], sums.first_layer)


@compiled
def list_changes(now: Array, before: Array, places: Array, amounts: Array) -> int:
    """It also brings `before` up to date, and leaves `now` zeroed for the next position."""
    count = 0
    for block in range(len(now)):
        changed = nonzeros(load(now, block, BLOCK) + load(before, block, BLOCK) * np.float32(-1))
        while changed:
            index = lowest_bit(changed)
            places[count] = block * BLOCK + index
            amounts[count] = now[block, index] - before[block, index]
            count, changed = count + 1, changed & changed - np.uint64(1)
        store(before, block, load(now, block, BLOCK))
        for index in range(BLOCK):
            now[block, index] = 0
    return count


@compiled
def list_positives(units: Array, inputs: int, places: Array, amounts: Array) -> int:
    count = 0
    for block in range(-(-inputs // BLOCK)):
        active = nonzeros(positives(load(units, block, BLOCK)))
        while active:
            index = lowest_bit(active)
            places[count], amounts[count] = block * BLOCK + index, units[block, index]
            count, active = count + 1, active & active - np.uint64(1)
    return count


@compiled_apart
def evaluate(network: Packed, sums: Sums, players: int, floor: float, values: Array) -> None:
    """Value `sums.observation`, whose seats have the leads in `values[LEAD]`.

    `values` gets each seat's outcome and final lead, from the viewer on. `floor` is the least that
    a seat can get.
    """
    rows, layers, places, amounts = network.rows, network.layers, sums.places, sums.amounts
    count = list_changes(sums.now, sums.before, places, amounts)
    add_inputs(rows, layers[0], places, amounts, count, sums.first_layer)
    units = sums.first_layer
    for index in range(1, len(layers)):
        count = list_positives(units, layers[index, INPUTS], places, amounts)
        units = sums.units
        set_to_biases(rows, layers[index], units)
        add_inputs(rows, layers[index], places, amounts, count, units)
    outputs, direct, seats = units[0], sums.first_layer[layers[0, BLOCKS] - 1], network.seats
    slope, top = math.exp(min(outputs[2 * seats] + direct[2 * seats], STEEPEST)), -math.inf
    for seat in range(players):
        lead = (
            values[LEAD, seat] * network.lead_scale + outputs[seats + seat] + direct[seats + seat]
        )
        values[OUTCOME, seat], values[LEAD, seat] = (
            outputs[seat] + direct[seat] + slope * lead,
            lead,
        )
        top = max(top, values[OUTCOME, seat])
    total = 0.0
    for seat in range(players):
        values[OUTCOME, seat] = math.exp(values[OUTCOME, seat] - top)
        total += values[OUTCOME, seat]
    for seat in range(players):
        values[OUTCOME, seat] = floor * (1 - players * values[OUTCOME, seat] / total)
