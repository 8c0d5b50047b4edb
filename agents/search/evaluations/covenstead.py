"""Covenstead: points in hand and in prospect. A lead counts for more as the tiles run out."""

from typing import Final

from meeplezoo.agents.heuristics.covenstead import MEAN_DIE, outlook, time_left
from meeplezoo.agents.search.evaluations.linear import places_and_values, weigh
from meeplezoo.envs.games.covenstead import holes
from meeplezoo.envs.games.covenstead.features import (
    claimed_roots,
    feature_of,
    leaders,
    meeples_of,
    worth,
)
from meeplezoo.envs.games.covenstead.layout import Config, Position
from meeplezoo.envs.games.covenstead.tiles import FIELD
from meeplezoo.envs.kit import Array, compiled, has, scratch, wide

WEIGHTS: Final = {
    "points": 0.687,
    "stakes": 0.715,
    "city_hopes": 0.856,
    "road_hopes": 0.867,
    "field_hopes": 0.587,
    "cloister_hopes": 0.591,
    "hopes_at_risk": -0.789,
    "farms_early": -0.334,
    "supply": 0.088,
    "supply_root": 6.461,
    "meeples_near_home": 1.202,
    "meeples_at_risk": -1.985,
    "seats": -0.053,
    "seats_late": 1.534,
    "seated": 1.573,
    "offered_seat": 1.221,
    "to_move": 0.786,
}
_TERM, _VALUES = places_and_values(WEIGHTS)


@compiled
def describe_claims(pos: Position, config: Config, seat: int, terms: Array) -> None:
    roots, time = scratch(), time_left(pos, config)
    for index in range(claimed_roots(pos, roots)):
        feature = feature_of(pos, roots[index])
        meeples = meeples_of(feature.meeples, seat)
        if not meeples:
            continue
        points, (expected, freed) = worth(pos, feature), outlook(pos, config, feature)
        risk = holes.risk_to(pos, config, roots[index])
        if has(leaders(feature.meeples), seat):
            terms[_TERM.stakes] += points
            terms[_TERM.city_hopes + feature.kind] += expected - points
            terms[_TERM.hopes_at_risk] += (expected - points) * risk
            terms[_TERM.farms_early] += (feature.kind == FIELD) * points * time
        terms[_TERM.meeples_near_home] += meeples * max(freed, 0.0) * time
        terms[_TERM.meeples_at_risk] += meeples * risk * time


@compiled
def describe(pos: Position, config: Config, seat: int, terms: Array) -> None:
    time, supply = time_left(pos, config), wide(pos.supply[seat])
    terms[_TERM.points], terms[_TERM.to_move] = pos.points[seat], pos.mover == seat
    terms[_TERM.supply], terms[_TERM.supply_root] = supply * time, (supply * time) ** 0.5
    describe_claims(pos, config, seat, terms)
    for chair in range(pos.seated):
        if pos.sitters[chair] == seat:
            terms[_TERM.seats] += config.seat_values[chair]
            terms[_TERM.seats_late] += config.seat_values[chair] * (1 - time)
            terms[_TERM.seated] += time
    if config.ritual and pos.mover == seat and supply:
        terms[_TERM.offered_seat] = max(config.seat_values[pos.seated] - MEAN_DIE + 1, 0.0)
    for term in range(len(_VALUES)):
        terms[term] /= (pos.tiles_left + 8) ** 0.5


@compiled
def evaluate(pos: Position, config: Config, seat: int) -> float:
    return weigh(describe, _VALUES, pos, config, seat)
