"""What a position's key leaves out."""

from meeplezoo.envs.games.hununga.layout import LOW, NONE, Config, Position
from meeplezoo.envs.kit import compiled


@compiled
def normalize(pos: Position, config: Config) -> None:
    """The points count, but not how they were won, nor the face of a die that is spent."""
    pos.priest_fell_last = False
    pos.priests_taken[:] = 0
    if pos.piece == NONE:
        pos.die = LOW
    for die in range(2):
        if pos.spent[die]:
            pos.dice[die] = 0
