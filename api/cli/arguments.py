"""Arguments that several commands take."""

from collections.abc import Collection
from typing import Annotated, Any

import typer

from meeplezoo.agents.loading import parse_value
from meeplezoo.envs.core.game import load_game
from meeplezoo.envs.kit.errors import check_choice, quoted

GameName = Annotated[str, typer.Argument(metavar="GAME", help="As `meeplezoo games` lists it.")]
Players = Annotated[
    int | None, typer.Option(help="How many seats there are.  [default: the fewest]")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="A game's option; repeat for more."),
]


def game_options(game: str, players: int | None, typed: list[str] | None) -> dict[str, Any]:
    options = assignments("--option", typed, load_game(game).options)
    return options if players is None else options | {"players": players}


def assignments(flag: str, typed: list[str] | None, known: Collection[str]) -> dict[str, Any]:
    values = {}
    for assignment in typed or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise ValueError(f"{flag} takes NAME=VALUE, not {quoted(assignment)}")
        name = check_choice(f"name for {flag}", name.strip().replace("-", "_"), known)
        values[name] = parse_value(value)
    return values
