"""A tournament's games: held as columns, and given out as a row for each."""

from collections.abc import Iterator, Sequence
from typing import Any, Final, overload

import numpy as np

from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.tournaments.results.archive import Archive
from meeplezoo.training.tournaments.results.played import NOBODY, blank_column
from meeplezoo.training.tournaments.set_up import Setup

Row = dict[str, Any]
_AT_ONCE: Final = 4096


class GameRows(Sequence[Row]):
    """Rows are made as they are asked for, since a million dicts would fill a gigabyte."""

    def __init__(self, setup: Setup, archive: Archive) -> None:
        self._names = np.array([*setup.names, None], object)  # the last is NOBODY's
        self.seating, self._seeds = setup.schedule
        self.columns: dict[str, Array] = {}
        self.endings: dict[str, Array] = {}
        for number in setup.batches:
            games = setup.games_of(number)
            played = archive.get(number, setup.size_of(number))
            for name, values in played.columns.items():
                if name not in self.columns:
                    self.columns[name] = np.empty((setup.games, *values.shape[1:]), values.dtype)
                self.columns[name][games] = values
            for name, values in played.endings.items():
                if name not in self.endings:
                    self.endings[name] = blank_column(setup.games, values.dtype == object)
                self.endings[name][games] = values
        seats = self.columns["forfeit_seat"]
        offenders = np.take_along_axis(self.seating, seats[:, np.newaxis], axis=1)[:, 0]
        self.forfeited_by = np.where(seats == NOBODY, NOBODY, offenders)
        self.decisions = self.columns["moves"] - (seats != NOBODY)

    def __len__(self) -> int:
        return len(self.seating)

    def __iter__(self) -> Iterator[Row]:
        for first in range(0, len(self), _AT_ONCE):
            yield from self[first : first + _AT_ONCE]

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        numbers = range(len(self))[index]
        return (
            self._rows(np.array(numbers, np.int64))
            if isinstance(numbers, range)
            else self._rows(np.array([numbers]))[0]
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(map(dict.__eq__, self, other))

    def _rows(self, games: Array) -> list[Row]:
        columns, seats = self.columns, self.seating.shape[1]
        named = {"game": games, "rotation": games // seats, "seed": self._seeds[games]}
        for key, values in (
            ("player", self._names[self.seating[games]]),
            ("return", columns["returns"][games]),
            ("score", columns["scores"][games]),
        ):
            named |= {f"{key}_{seat}": values[:, seat] for seat in range(seats)}
        named["decisions"] = self.decisions[games]
        named |= {name: columns[name][games] for name in ("turns", "truncated")}
        named["forfeit"] = self._names[self.forfeited_by[games]]
        for name in ("forfeit_kind", "forfeit_cause"):
            named[name] = np.where(columns[name][games] == "", None, columns[name][games])  # type: ignore[call-overload]
        for name, values in self.endings.items():
            named.setdefault(name, np.where(values[games] == values[games], values[games], None))  # type: ignore[call-overload]
        cells = zip(*(values.tolist() for values in named.values()), strict=True)
        return [dict(zip(named, row, strict=True)) for row in cells]
