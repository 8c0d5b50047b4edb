"""Backgammon, as single games without the cube: dice, and a turn of several decisions.

Each seat numbers the points from its own side, so that it moves from 24 down to 1. An action moves
one checker by one die. Run this file to check the game and train on it.
"""

import tempfile

import numpy as np

import meeplezoo as mz
from meeplezoo import envs
from meeplezoo.envs import CHANCE
from meeplezoo.envs.kit import bit, count_bits, has, highest_bit, lowest_bit, offsets
from meeplezoo.envs.kit.lean import compiled
from meeplezoo.envs.testing import check_game

OFF, HOME, BAR = 0, 6, 25  # the home board is the points 1 to 6
FACES, CHECKERS = 6, 15
OPENING = ((24, 2), (13, 5), (8, 3), (6, 5))


class Position(envs.BasePosition):
    mover: int  # whose turn it is, also while the dice roll
    dice = envs.array(np.int32, 2)  # the higher first; the second is 0 once one move is left
    moves_left: int
    checkers = envs.array(np.int8, 2, BAR + 1)
    # Bit sets of points, as each seat numbers them:
    held = envs.array(np.int64, 2)  # where it has a checker
    blocked = envs.array(np.int64, 2)  # where the other seat has two or more


@compiled
def put(pos: Position, seat: int, point: int, count: int) -> None:
    """Add checkers, or take some away."""
    pos.checkers[seat, point] += count
    now, theirs = pos.checkers[seat, point], BAR - point
    if point != OFF:
        pos.held[seat] = pos.held[seat] & ~bit(point) | (now > 0) << point
    if OFF < point < BAR:
        pos.blocked[1 - seat] = pos.blocked[1 - seat] & ~bit(theirs) | (now > 1) << theirs


@compiled
def starts(held: int, blocked: int, die: int) -> int:
    """The points from which a die can move a checker, as a bit set."""
    movable = bit(BAR) if has(held, BAR) else held
    points = movable & -bit(die + 1) & ~(blocked << die)
    if 0 < held < bit(HOME + 1):  # bear off exactly, or else from the highest point
        points |= held & bit(min(die, highest_bit(held)))
    return points


@compiled
def starts_before(pos: Position, die: int, other: int) -> int:
    """Those of a die's starts after which the other die can be played too."""
    held, blocked, found = pos.held[pos.mover], pos.blocked[pos.mover], 0
    points = starts(held, blocked, die)
    while points:
        point = lowest_bit(points)
        points ^= bit(point)
        left = held ^ (pos.checkers[pos.mover, point] == 1) << point
        found |= (starts(left | (point > die) << max(point - die, 0), blocked, other) != 0) << point
    return found


@compiled
def legal_starts(pos: Position) -> tuple[int, int]:
    """For each die. Both must be played if they can be, and else the higher if it can be."""
    high, low = pos.dice[0], pos.dice[1]
    held, blocked = pos.held[pos.mover], pos.blocked[pos.mover]
    if not low:
        return starts(held, blocked, high), 0
    by_high, by_low = starts_before(pos, high, low), starts_before(pos, low, high)
    if by_high or by_low:
        return by_high, by_low
    by_high = starts(held, blocked, high)
    return by_high, 0 if by_high else starts(held, blocked, low)


@compiled
def start(pos: Position, config: envs.BaseConfig) -> None:
    pos.player = CHANCE
    for seat in range(2):
        for point, count in OPENING:
            put(pos, seat, point, count)


@compiled
def mark_legal(pos: Position, config: envs.BaseConfig, mask: np.ndarray) -> None:
    for index, points in enumerate(legal_starts(pos)):
        while points:
            point = lowest_bit(points)
            points ^= bit(point)
            mask[(point - 1) * FACES + pos.dice[index] - 1] = 1


@compiled
def weigh_outcomes(pos: Position, config: envs.BaseConfig, weights: np.ndarray) -> None:
    for roll in range(FACES * FACES):
        weights[roll] = 1
    for face in range(FACES if pos.turn == 0 else 0):  # the opening roll is never doubles
        weights[face * FACES + face] = 0


@compiled
def roll(pos: Position, first: int, second: int) -> None:
    if pos.turn == 0:  # each seat has rolled one die, and the higher begins with both
        pos.mover = second > first
    pos.dice[0], pos.dice[1] = max(first, second), min(first, second) * (first != second)
    pos.moves_left = 4 if first == second else 2


@compiled
def move_checker(pos: Position, point: int, die: int) -> None:
    seat, target = pos.mover, max(point - die, OFF)
    put(pos, seat, point, -1)
    put(pos, seat, target, 1)
    if target != OFF and pos.checkers[1 - seat, BAR - target]:
        put(pos, 1 - seat, BAR - target, -1)
        put(pos, 1 - seat, BAR, 1)
    if pos.dice[1]:
        pos.dice[0], pos.dice[1] = pos.dice[0] + pos.dice[1] - die, 0
    pos.moves_left -= 1


@compiled
def apply(pos: Position, config: envs.BaseConfig, move: int) -> None:
    if pos.player == CHANCE:
        roll(pos, move // FACES + 1, move % FACES + 1)
    else:
        move_checker(pos, move // FACES + 1, move % FACES + 1)
    held, blocked = pos.held[pos.mover], pos.blocked[pos.mover]
    can_move = starts(held, blocked, pos.dice[0]) or (
        pos.dice[1] and starts(held, blocked, pos.dice[1])
    )
    if not held:
        envs.finish(pos, bit(pos.mover))
    elif pos.moves_left and can_move:
        pos.player = pos.mover
    else:
        pos.player, pos.mover, pos.turn = CHANCE, 1 - pos.mover, pos.turn + 1
        pos.dice[0] = pos.dice[1] = pos.moves_left = 0


@compiled
def score(pos: Position, config: envs.BaseConfig, seat: int) -> int:
    return pos.checkers[seat, OFF]


FIELDS = {"points": 24, "on_the_bar": 2, "borne_off": 2, "dice": FACES}
AT = offsets(FIELDS)


@compiled
def observe(pos: Position, config: envs.BaseConfig, seat: int, out: np.ndarray) -> None:
    """The other seat's checkers count below zero. A die's number is how often it can be played."""
    mine, theirs, fifth = pos.checkers[seat], pos.checkers[1 - seat], np.float32(0.2)
    for point in range(1, BAR):
        out[AT.points + point - 1] = np.float32(mine[point] - theirs[BAR - point]) * fifth
    out[AT.on_the_bar], out[AT.on_the_bar + 1] = mine[BAR] * fifth, theirs[BAR] * fifth
    out[AT.borne_off], out[AT.borne_off + 1] = mine[OFF] * fifth, theirs[OFF] * fifth
    if pos.player == seat and pos.dice[1]:
        out[AT.dice + pos.dice[0] - 1] = out[AT.dice + pos.dice[1] - 1] = 0.5
    elif pos.player == seat:
        out[AT.dice + pos.dice[0] - 1] = 0.5 * pos.moves_left


SIDE = {"points": 4 * BAR, "borne_off": 1, "pips": 1, "shots": 1, "entries": 1, "in_contact": 1}
SIDE_AT, SIDE_SIZE = offsets(SIDE), sum(SIDE.values())


@compiled
def count_shots(pos: Position, seat: int) -> int:
    """About how many of the 36 rolls would let the seat hit a lone checker."""
    held, free, lone = pos.held[seat], ~pos.blocked[seat], 0
    for point in range(1, BAR):
        lone |= (pos.checkers[1 - seat, BAR - point] == 1) << point
    movable, rolls = bit(BAR) if has(held, BAR) else held, 0
    for high in range(1, FACES + 1 if lone else 0):
        reached = by_high = movable >> high & free
        for low in range(1, high):
            by_low = movable >> low & free
            then = (by_high | held * (by_high != 0)) >> low | (
                by_low | held * (by_low != 0)
            ) >> high
            rolls += 2 * ((by_high | by_low | then) & lone != 0)
        for _ in range(3 if by_high else 0):
            reached |= (reached | held) >> high & free
        rolls += reached & lone != 0
    return rolls


@compiled
def summarise(pos: Position, config: envs.BaseConfig, seat: int, out: np.ndarray) -> None:
    """For "td", which values the position after a move. The points are as TD-Gammon saw them."""
    for side in range(2):
        owner, row, pips = seat ^ side, out[side * SIDE_SIZE :], 0
        points = pos.held[owner]
        while points:
            point = lowest_bit(points)
            points ^= bit(point)
            count, at = pos.checkers[owner, point], SIDE_AT.points + 4 * (point - 1)
            row[at], row[at + 1], row[at + 2] = count == 1, count > 1, count > 2
            row[at + 3], pips = max(count - 3, 0) / 2, pips + count * point
        row[SIDE_AT.borne_off], row[SIDE_AT.pips] = pos.checkers[owner, OFF] / 5, pips / 80
        if highest_bit(pos.held[0] | 1) + highest_bit(pos.held[1] | 1) > BAR:
            row[SIDE_AT.in_contact], row[SIDE_AT.shots] = 1, count_shots(pos, owner) / 18
            row[SIDE_AT.entries] = (count_bits(pos.blocked[owner] >> BAR - FACES) / FACES) ** 2


def action_name(pos: Position, config: envs.BaseConfig, seat: int, action: int) -> str:
    point, die = action // FACES + 1, action % FACES + 1
    target = point - die if point > die else f"off with {die}"
    return f"{'bar' if point == BAR else point}/{target}"


def text(pos: Position, config: envs.BaseConfig, seat: int | None) -> str:
    lines = []
    for owner, counts in enumerate(pos.checkers):
        points = ", ".join(f"{counts[one]} on {one}" for one in range(24, 0, -1) if counts[one])
        lines.append(f"player_{owner}: {points}; {counts[BAR]} on the bar, {counts[OFF]} off")
    dice = pos.dice.tolist() if pos.dice[1] else [int(pos.dice[0])] * pos.moves_left
    return "\n".join([*lines, f"Dice to play: {dice}"])


mz.register_game(
    envs.GameDefinition(
        name="backgammon",
        summary="Race your fifteen checkers home and bear them off.",
        rules_text=(
            "Each player numbers the points from its own side, so your point n is the other's 25 - "
            "n. Move a checker down by each die, or four times with doubles. You may not land on "
            "two or more enemy checkers. A lone one is hit, goes to the bar, and must enter from "
            "25 before its side moves another. Play both dice if you can, and else the higher. "
            "Once all your checkers are on 1 to 6 you may bear them off, with a die that is too "
            "high only from your highest point. The first to bear off all 15 wins. There is no "
            "cube, and a gammon is a plain win."
        ),
        players=range(2, 3),
        position=Position,
        num_actions=BAR * FACES,
        num_outcomes=FACES * FACES,
        start=start,
        mark_legal=mark_legal,
        weigh_outcomes=weigh_outcomes,
        apply=apply,
        score=score,
        encodings={
            "flat": envs.Encoding(write=observe, fields=lambda config: FIELDS, bounds=(-3, 3)),
            "summary": envs.Encoding(
                write=summarise, fields=lambda config: {"sides": 2 * SIDE_SIZE}, bounds=(0, 6)
            ),
        },
        action_name=action_name,
        outcome_name=lambda pos, config, roll: f"roll {roll // FACES + 1} {roll % FACES + 1}",
        text=text,
    )
)

if __name__ == "__main__":
    check_game("backgammon")
    with tempfile.TemporaryDirectory() as folder:
        policy = mz.training.train("backgammon", algorithm="selfplay", steps=2e6, out=folder)
        print(mz.tournament("backgammon", {"trained": policy, "random": "random"}, games=300))
