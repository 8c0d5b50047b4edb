"""`meeplezoo play`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from meeplezoo.agents.loading import is_built_in
from meeplezoo.cli.arguments import Options, Players, Whole, game_options
from meeplezoo.envs.core import registry
from meeplezoo.envs.core.game import load_game
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.randomness import check_seed
from meeplezoo.envs.storage.records import final_state, names_in, read_record
from meeplezoo.play.match import YOU, Match, resumed
from meeplezoo.play.record_file import RecordFile


def play(
    game: str,
    /,
    *,
    against: Annotated[Sequence[str], Parameter(metavar="AGENT", show_default="mcts")] = (),
    seat: Annotated[Whole | None, Parameter(show_default="0")] = None,
    players: Players = None,
    option: Options = (),
    seed: Whole | None = None,
    out: Annotated[Path | None, Parameter(metavar="FILE", show_default="GAME-N.json")] = None,
    from_move: Whole | None = None,
    browser: bool = False,
    port: Annotated[Whole | None, Parameter(show_default="any free one")] = None,
) -> None:
    """Take a seat against agents. The game is saved as you go.

    Args:
        game: A game's name, or the file of a record to go on with.
        against: Give it once for all the other seats, or once for each of them.
        seat: Your seat.
        seed: Decides the dice and the agents' choices.
        out: Where the record is saved.
        from_move: Go on from after so many of the record's moves and rolls, into a new file.
        browser: Play in the browser, and not in the terminal.
        port: The port on which the browser's page is served.
    """
    if port is not None and not browser:
        raise ValueError("--port goes with --browser")
    port = check_whole("port", port or 0, 0, 65_535)
    path, seated = Path(game).expanduser(), []
    if out and out.exists() and (out.resolve() != path.resolve() or from_move is not None):
        raise FileExistsError(
            f"{quoted(str(out))} exists: go on with it as RECORD, or name a new file"
        )
    file = out and RecordFile(out)
    if _names_a_record(game):
        if players is not None or option:
            raise ValueError("a record has its own players and options")
        record = read_record(path)
        own = RecordFile(path, is_new=False)
        state = final_state(record)
        if from_move is not None:
            moves = check_whole("--from-move", from_move, 0, len(record["moves"]))
            state = state.game.replay(record, moves)
        seated = names_in(record, state.game.players)
        seed = check_seed(record.get("seed") if seed is None else seed)
        state = resumed(state, seed)
        # Somebody else's record is not ours to change, and a branch is another game.
        is_named = out is not None and out.resolve() == path.resolve()
        if is_named or (out is None and YOU in seated and from_move is None):
            file = own
    elif from_move is not None:
        raise ValueError("--from-move goes with a record's file")
    else:
        options = game_options(game, players, option)
        if len(against) > 1:
            options.setdefault("players", len(against) + 1)
        seed = check_seed(seed)
        state = load_game(game, **options).new_state(seed)
    count = state.game.players
    if seat is None:
        seat = seated.index(YOU) if YOU in seated else 0
    check_whole("seat", seat, 0, count - 1)
    others = list(against) or _stored_agents(seated, YOU)
    if len(others) not in (1, count - 1):
        raise ValueError(f"give --against once, or once for each of the {count - 1} other seats")
    names = others * ((count - 1) // len(others))
    match = Match(state, [*names[:seat], YOU, *names[seat:]], seed)
    file = file or RecordFile.new(state.game.name)
    if browser:  # each front end's library is slow to import
        from meeplezoo.play.browser.server import play_in_browser
        from meeplezoo.play.browser.table import Table

        play_in_browser(Table(match, file), port)
    else:
        from meeplezoo.play.terminal import play_in_terminal

        play_in_terminal(match, file)


def _names_a_record(text: str) -> bool:
    is_game = text.partition("-v")[0] in registry.games() and "." not in text
    return not is_game and (Path(text).is_file() or Path(text).suffix != "")


def _stored_agents(seated: list[str], you: str) -> list[str]:
    """A record may come from anyone, so only our own agents are loaded on its word."""
    others = [name for name in seated if name != you] if you in seated else ["mcts"]
    for name in others:
        if not is_built_in(name):
            raise ValueError(
                f"the record's opponent is {quoted(name)}: name it again with --against"
            )
    return others
