"""Tournaments: entrants in, a row for each game and a ranking out."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Final, TypedDict

import numpy as np

from meeplezoo.agents.loading import AgentSpec, load_agent
from meeplezoo.envs.core.errors import check_whole, quoted
from meeplezoo.envs.core.game import Game, load_for
from meeplezoo.envs.core.randomness import check_seed, derive_seed
from meeplezoo.training import ratings
from meeplezoo.training.display import plain_text, ratings_table, track
from meeplezoo.training.matches import Outcome, play_fixtures
from meeplezoo.training.schedule import Fixture, round_robin

MOST_ENTRANTS: Final = 100
MOST_GAMES: Final = 5_000_000


class Rating(TypedDict):
    """One entrant's line of the ranking. The intervals are 95%."""

    name: str
    rating: float
    low: float
    high: float
    win_share: float
    win_share_low: float
    win_share_high: float
    games: int


@dataclass(frozen=True, repr=False)
class TournamentResult:
    """Both lists go straight into `pandas.DataFrame`. Printing it gives the table."""

    game: Game
    seed: int
    games: list[dict[str, Any]]
    """`game`, `rotation`, `seed`, `decisions`, `truncated`, and for each seat i the entrant
    `player_i`, its `return_i` and its `score_i`."""
    ratings: list[Rating]
    """Best first."""

    def __str__(self) -> str:
        return plain_text(ratings_table(self))

    def __repr__(self) -> str:
        return f"<TournamentResult: {len(self.games):,} games of {self.game.id}>"


def tournament(
    game: str | Game,
    entrants: Mapping[str, AgentSpec] | Iterable[AgentSpec],
    *,
    games: int = 1000,
    seed: int = 0,
    progress: bool = False,
    **options: Any,
) -> TournamentResult:
    """Play a round robin of `games` in all, rounded up to whole rotations of the seats.

    `entrants` is a list of what `load_agent` takes, or a dict that gives each a name.
    """
    game, seed = load_for(tournament, game, options), check_seed(seed)
    specs = _by_name(entrants)
    fixtures = round_robin(
        len(specs), game.players, check_whole("games", games, 1, MOST_GAMES), seed
    )
    agents = {
        name: load_agent(spec, game, derive_seed(seed, 2, number))
        for number, (name, spec) in enumerate(specs.items())
    }
    playing = play_fixtures(game, agents, fixtures, derive_seed(seed, 3))
    outcomes = list(track(playing, len(fixtures), "games") if progress else playing)
    names = list(specs)
    rows = [
        _row(names, *game) for game in zip(range(len(fixtures)), fixtures, outcomes, strict=True)
    ]
    return TournamentResult(game, seed, rows, _ranking(names, fixtures, outcomes))


def _by_name(entrants: Mapping[str, AgentSpec] | Iterable[AgentSpec]) -> dict[str, AgentSpec]:
    if isinstance(entrants, Mapping):
        specs = dict(entrants)
    elif isinstance(entrants, Iterable) and not isinstance(entrants, str):
        specs, seen = {}, Counter[str]()
        for spec in entrants:
            name = os.fspath(spec) if isinstance(spec, str | os.PathLike) else type(spec).__name__
            seen[name] += 1
            specs[name if seen[name] == 1 else f"{name} ({seen[name]})"] = spec
    else:
        raise ValueError(f"entrants must be a list or a dict of agents, not {quoted(entrants)}")
    for name in specs:
        if not isinstance(name, str):
            raise ValueError(f"an entrant's name must be text, not {quoted(name)}")
    check_whole("the number of entrants", len(specs), 2, MOST_ENTRANTS)
    return specs


def _row(names: list[str], number: int, fixture: Fixture, outcome: Outcome) -> dict[str, Any]:
    row: dict[str, Any] = {"game": number, "rotation": fixture.rotation, "seed": fixture.seed}
    seated = [names[entrant] for entrant in fixture.seating]
    for key, values in (("player", seated), ("return", outcome.returns), ("score", outcome.scores)):
        row |= {f"{key}_{seat}": value for seat, value in enumerate(values)}
    return row | {"decisions": outcome.decisions, "truncated": outcome.truncated}


def _ranking(names: list[str], fixtures: list[Fixture], outcomes: list[Outcome]) -> list[Rating]:
    rotations = np.array([fixture.rotation for fixture in fixtures])
    seating = np.array([fixture.seating for fixture in fixtures])
    returns = np.array([outcome.returns for outcome in outcomes])
    finished = np.array([[not outcome.truncated] for outcome in outcomes])
    winners = (returns >= 0) & finished
    wins = winners / np.maximum(winners.sum(axis=1, keepdims=True), 1)
    rows = []
    for entrant, rating in enumerate(ratings.rate(len(names), rotations, seating, returns)):
        share = ratings.win_share(entrant, rotations, seating, wins)
        rows.append(
            Rating(
                name=names[entrant],
                rating=rating.value,
                low=rating.low,
                high=rating.high,
                win_share=share.value,
                win_share_low=share.low,
                win_share_high=share.high,
                games=int((seating == entrant).any(axis=1).sum()),
            )
        )
    return sorted(rows, key=lambda row: -row["rating"])
