"""Wiraqocha with The Way of the Feathered Serpent: dice and area control, with secrets."""

from meeplezoo.envs.games.wiraqocha import (
    choices,
    components,
    drawing,
    encoders,
    ending,
    hidden,
    layout,
    names,
    rules,
    rules_text,
    tactics,
    text,
    victory,
)
from meeplezoo.envs.kit import GameDefinition, Option, Secrets, flag, turn_limit

WIRAQOCHA = GameDefinition(
    name="wiraqocha",
    summary="Hold a valley with dice, secret troops and pacts; seven ways to win.",
    rules_text=rules_text.rules_text,
    players=range(2, layout.MOST_PLAYERS + 1),
    position=layout.Position,
    config=layout.Config,
    options={
        "expansion": flag(True),
        "screens": flag(False),
        "max_turns": turn_limit(600),
        "components": Option(None, components.parse_components),
    },
    configure=components.configure,
    num_actions=layout.NUM_ACTIONS,
    num_outcomes=layout.NUM_OUTCOMES,
    start=rules.start,
    mark_legal=choices.mark_legal,
    weigh_outcomes=choices.weigh_outcomes,
    apply=rules.apply,
    score=victory.score,
    encodings=encoders.ENCODINGS | {"tactical": tactics.ENCODING},
    action_name=names.action_name,
    outcome_name=names.outcome_name,
    text=text.text,
    tint=text.tint,
    draw=drawing.draw,
    ending=ending.ending,
    secrets=Secrets(resample=hidden.resample, seen_as=hidden.seen_as, whole=encoders.WHOLE),
)
