"""Hununga: a dice skirmish for two, with nothing hidden."""

from meeplezoo.envs.games.hununga import (
    army,
    drawing,
    encoders,
    guide,
    layout,
    rules,
    rules_text,
    tactics,
    text,
)
from meeplezoo.envs.kit import GameDefinition, Option, turn_limit, whole_number

DEFINITION = GameDefinition(
    name="hununga",
    summary="A dice skirmish: hold the centre or capture the priest.",
    rules_text=rules_text.rules_text,
    players=range(2, 3),
    position=layout.Position,
    config=layout.Config,
    options={
        "army": Option(army.DEFAULT_ARMY, army.parse_army),
        "points_to_win": whole_number(3, 1, 100),
        "max_turns": turn_limit(1000),
    },
    configure=army.configure,
    num_actions=layout.NUM_ACTIONS,
    num_outcomes=6,
    start=rules.start,
    mark_legal=rules.mark_legal,
    weigh_outcomes=rules.weigh_outcomes,
    apply=rules.apply,
    score=rules.score,
    normalize=rules.normalize,
    encodings=encoders.ENCODINGS | {"tactical": tactics.ENCODING},
    action_name=text.action_name,
    outcome_name=text.outcome_name,
    text=text.text,
    tint=text.tint,
    draw=drawing.draw,
    draw_choices=drawing.draw_choices,
    guide=guide.GUIDE,
    ending=text.ending,
)
