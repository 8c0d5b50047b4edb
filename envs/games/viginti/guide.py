"""What Viginti asks a person, and what it tells them has happened."""

from collections.abc import Iterator
from typing import Final

from meeplezoo.envs.games.viginti import drawing, layout, rules
from meeplezoo.envs.games.viginti.layout import NONE, SQUARE, Config, Position
from meeplezoo.envs.games.viginti.text import PIECES, square_name
from meeplezoo.envs.kit import GAME_OVER, Event, Guide, counted

_REWORDING: Final = {
    r"On it r is red.*?White Cube\.": "Each cube waits on its home square.",
    r' \((Y|"[^"]*")\)': "",
    r': say "cube" or "pawns"': "",
}


def question(pos: Position, config: Config) -> str:
    if pos.phase == layout.PLACING:
        number = pos.standing[pos.mover] + 1
        return f"Place your pawn {number} of {config.pawns} on an empty red square."
    if pos.phase == layout.CHOOSING:
        cube = PIECES[drawing.cube_of(pos)]
        if rules.cube_on_offer(pos, config) == NONE:
            return f"You rolled {pos.d20}, but the {cube} cannot step, so you must move a pawn."
        if not rules.a_pawn_can_step(pos, config):
            return f"You rolled {pos.d20}, and no pawn of yours can step, so move the {cube}."
        return f"You rolled {pos.d20}: will you move the {cube} or a pawn?"
    steps = counted(pos.steps, "step")
    doubles = " On doubles, yellow is open." * bool(pos.gait == layout.PAWN_ON_DOUBLES)
    if pos.phase == layout.PICKING:
        return f"Pick the pawn of yours that will walk {steps}.{doubles}"
    return f"You have {steps} left: where does the {PIECES[pos.gait]} go next?{doubles}"


def events(
    before: Position, after: Position, config: Config, seat: int | None, move: int
) -> Iterator[Event]:
    mover = int(before.mover)
    if before.phase == layout.DRAWING_FIRST:
        yield Event(f"player_{after.mover} won the draw to go first.", int(after.mover))
    elif before.phase == layout.ROLLING_D12:
        yield from _opening_roll(before, after, mover, d12=move + 1)
    elif before.phase == layout.ROLLING_DISTANCE and after.pads[mover] < before.pads[mover]:
        yield Event(f"player_{mover} spent the full pad to walk by the D20.", mover)
    elif before.phase == layout.WALKING:
        yield from _step(before, after, config, mover, square=move - SQUARE)


def _opening_roll(before: Position, after: Position, mover: int, d12: int) -> Iterator[Event]:
    doubles = before.d20 == d12
    if after.turn > before.turn:
        is_low = before.d20 < rules.LOWEST_MOVING_ROLL and not doubles
        cause = f"a D20 below {rules.LOWEST_MOVING_ROLL}" if is_low else "no piece that could step"
        yield Event(f"player_{mover} lost the turn, with {cause}.", mover)
    elif doubles:
        yield Event(f"player_{mover} rolled doubles, which open the yellow squares.", mover)
    if before.pads[mover] < after.pads[mover] == layout.FULL_PAD:
        yield Event(f"player_{mover} filled the pad: the next pawn walks by the D20.", mover)


def _step(
    before: Position, after: Position, config: Config, mover: int, square: int
) -> Iterator[Event]:
    if (victim := int(before.owner[square])) != NONE:
        means = f" with the {PIECES[before.gait]}" * rules.is_cube(before.gait)
        where = square_name(config, square)
        text = f"player_{mover} took player_{victim}'s pawn on {where}{means}."
        yield Event(text, victim, -1, f"Taken by player_{mover}", (square,), "-1")
        if not after.left[victim]:
            yield Event(f"That knocked player_{victim} out of the game.", victim)
    if after.turn > before.turn and before.steps > 1 and after.player != GAME_OVER:
        unused = counted(before.steps - 1, "step")
        yield Event(f"player_{mover} could walk no further, and lost {unused}.", mover)


GUIDE: Final = Guide(
    question=question,
    events=events,
    roller=lambda pos, config: None if pos.mover == NONE else pos.mover,
    locate=drawing.locate,
    rewording=_REWORDING,
)
