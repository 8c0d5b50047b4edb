"""What a position's key leaves out: the order in which the tiles were laid."""

from meeplezoo.envs.games.covenstead.board import cell_key
from meeplezoo.envs.games.covenstead.layout import DRAWING, PLACING, ROLLING_LAST, Config, Position
from meeplezoo.envs.games.covenstead.tiles import NONE
from meeplezoo.envs.kit import GAME_OVER, compiled, wide


@compiled
def _packed(pos: Position, tile: int) -> int:
    """All that there is to know of a tile, as a number that sorts by its cell."""
    number = cell_key(wide(pos.x[tile]), wide(pos.y[tile]))
    port = pos.meeple_port[tile] if pos.meeple_owner[tile] != NONE else 0
    for part in (wide(pos.design[tile]), wide(pos.turns[tile]), wide(pos.meeple_owner[tile]) + 1):
        number = number << 8 | part
    return number << 8 | wide(port)


@compiled
def normalize(pos: Position, config: Config) -> None:
    """The tiles, sorted by cell, take the place of all that follows from them."""
    between_turns = pos.phase in (DRAWING, PLACING, ROLLING_LAST) or pos.player == GAME_OVER
    listed = pos.tiles
    listed[:] = 0
    for tile in range(pos.laid):
        number, place = _packed(pos, tile), tile
        is_being_played = tile == pos.laid - 1 and not between_turns
        while place and listed[place - 1] > number and not is_being_played:
            listed[place] = listed[place - 1]
            place -= 1
        listed[place] = number
    pos.x[:] = pos.y[:] = pos.design[:] = pos.turns[:] = 0
    pos.meeple_owner[:] = pos.meeple_port[:] = pos.deployed_tiles[:] = pos.cloisters[:] = 0
    pos.segment_at[:] = pos.cell_keys[:] = pos.cell_demands[:] = pos.cell_neighbours[:] = 0
    pos.parent[:] = pos.kind[:] = pos.gaps[:] = pos.pennants[:] = 0
    pos.meeples[:] = pos.cities[:] = pos.finished_cities = 0
    pos.sitters[pos.seated :] = 0
