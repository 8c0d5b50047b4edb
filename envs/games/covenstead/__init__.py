"""Covenstead: all of Carcassonne's base game for two to five players, and a ritual."""

from meeplezoo.envs.games.covenstead import (
    board,
    drawing,
    encoders,
    guide,
    layout,
    ritual,
    rules,
    rules_text,
    tactics,
    text,
    tile_rows,
)
from meeplezoo.envs.kit import GameDefinition, Option, flag

DEFINITION = GameDefinition(
    name="covenstead",
    summary="Carcassonne, with a ritual in which meeples score and one may be lost.",
    rules_text=rules_text.rules_text,
    players=range(2, layout.MOST_PLAYERS + 1),
    position=layout.Position,
    config=layout.Config,
    options={
        "ritual": flag(True),
        "farmers": flag(True),
        "seat_values": Option((1, 2, 3, 4, 5, 6), ritual.parse_seat_values),
    },
    configure=ritual.configure,
    num_actions=layout.NUM_ACTIONS,
    num_outcomes=layout.ROLL + 6,
    start=rules.start,
    mark_legal=rules.mark_legal,
    weigh_outcomes=rules.weigh_outcomes,
    apply=rules.apply,
    score=rules.score,
    normalize=board.normalize,
    encodings=encoders.ENCODINGS | {"tactical": tactics.ENCODING, "tiles": tile_rows.ENCODING},
    action_name=text.action_name,
    other_names=text.other_names,
    outcome_name=text.outcome_name,
    text=text.text,
    tint=text.tint,
    draw=drawing.draw,
    draw_choices=drawing.draw_choices,
    guide=guide.GUIDE,
    ending=text.ending,
)
