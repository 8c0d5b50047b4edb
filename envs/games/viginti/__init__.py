"""Viginti: two to four players, long walks by the dice, and the last one standing wins."""

from meeplezoo.envs.games.viginti import (
    board,
    drawing,
    encoders,
    geometry,
    guide,
    layout,
    rules,
    rules_text,
    summary,
    tactics,
    text,
)
from meeplezoo.envs.kit import GameDefinition, Option, turn_limit, whole_number

DEFINITION = GameDefinition(
    name="viginti",
    summary="Walk far by the dice and take pawns; the last one standing wins.",
    rules_text=rules_text.rules_text,
    players=range(2, layout.MOST_PLAYERS + 1),
    position=layout.Position,
    config=layout.Config,
    options={
        "pawns": whole_number(5, 1, layout.MOST_PAWNS),
        "max_turns": turn_limit(2000),
        "board": Option(board.DEFAULT_BOARD, board.parse_board),
    },
    configure=geometry.configure,
    num_actions=lambda config: layout.SQUARE + int(config.area),
    num_outcomes=layout.FIRST + layout.MOST_PLAYERS,
    start=rules.start,
    mark_legal=rules.mark_legal,
    weigh_outcomes=rules.weigh_outcomes,
    apply=rules.apply,
    score=rules.score,
    normalize=rules.normalize,
    encodings=encoders.ENCODINGS | {"tactical": tactics.ENCODING, "summary": summary.ENCODING},
    action_name=text.action_name,
    outcome_name=text.outcome_name,
    text=text.text,
    tint=text.tint,
    draw=drawing.draw,
    draw_choices=drawing.draw_choices,
    guide=guide.GUIDE,
    ending=text.ending,
)
