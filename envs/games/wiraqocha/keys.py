"""What a position's key leaves out."""

from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.kit import compiled


@compiled
def normalize(pos: Position, config: Config) -> None:
    """A seat's guesses at the face-down cards are a set, which is listed in no fixed order."""
    for seat in range(config.players):
        guesses = pos.guesses[seat]
        for place in range(1, pos.guess_count[seat]):
            while place and guesses[place - 1] > guesses[place]:
                guesses[place - 1], guesses[place] = guesses[place], guesses[place - 1]
                place -= 1
