"""`meeplezoo games`."""

from rich import box
from rich.console import Console
from rich.table import Table

from meeplezoo.envs.core import registry


def games() -> None:
    """List the games and their options."""
    table = Table("Game", "Players", "About", "Options", box=box.SIMPLE_HEAD, leading=1)
    for game in map(registry.find, registry.games()):
        counts = game.players
        seats = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
        table.add_row(game.id, seats, game.summary, ", ".join(game.options))
    Console(markup=False).print(table)
