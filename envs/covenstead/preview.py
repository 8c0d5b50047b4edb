"""What a placement would do to the features, without making it. For encoders and heuristics."""

from meeplezoo.envs.core.jit import compiled, lowest_bit, wide
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.covenstead import board
from meeplezoo.envs.covenstead.features import Feature, feature_of, joined, lone_feature
from meeplezoo.envs.covenstead.layout import Position
from meeplezoo.envs.covenstead.tiles import CLOISTER, NONE, PORTS, SEGMENT_AT, SEGMENT_PORTS


@compiled
def survey(pos: Position, cell: int, roots: Array) -> None:
    """Note what a tile in this cell would meet, whatever its rotation.

    `roots[port]` becomes the feature there, and `roots[PORTS + port]` a bit for each port that
    meets the same feature; 0 if there is none.
    """
    for port in range(PORTS):
        roots[port] = board.facing_root(pos, cell, port)
    for port in range(PORTS):
        twins = 0
        for other in range(PORTS):
            twins |= int(roots[other] == roots[port]) << other
        roots[PORTS + port] = 0 if roots[port] == NONE else twins


@compiled
def grown(
    pos: Position, cell: int, turns: int, index: int, roots: Array
) -> tuple[Feature, int, int]:
    """The feature that a segment of the tile in hand would be part of.

    Also gives a bit for each of the tile's segments in it, and a port for each feature it absorbs.
    """
    design = wide(pos.in_hand)
    feature = lone_feature(pos, design, turns, index)
    segments, absorbed, met = 1 << index, 0, 0
    if feature.kind == CLOISTER:
        x, y = board.cell_place(pos, cell)
        return Feature(CLOISTER, 8 - board.tiles_around(pos, x, y), 0, 0, 0, 0), segments, absorbed
    waiting, closed = wide(SEGMENT_PORTS[design, turns, index]), 0
    while waiting:
        port = lowest_bit(waiting)
        twins = wide(roots[PORTS + port])
        other = wide(SEGMENT_AT[design, turns, port])
        met |= 1 << port
        closed += twins != 0
        if not segments >> other & 1:  # reached by way of a neighbour that touches both
            segments |= 1 << other
            feature = joined(feature, lone_feature(pos, design, turns, other))
        if twins and not absorbed & twins:
            absorbed |= 1 << port
            feature = joined(feature, feature_of(pos, wide(roots[port])))
        waiting = (waiting | twins | wide(SEGMENT_PORTS[design, turns, other])) & ~met
    kind, gaps, pennants, meeples, tiles, cities = feature
    return Feature(kind, gaps - 2 * closed, pennants, meeples, tiles, cities), segments, absorbed
