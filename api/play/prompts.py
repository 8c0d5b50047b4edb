"""What a person is asked at a decision, what they can click, and the rules as a page shows them.

The game's functions are handed a sample with manual dice, so they can show no secret and no roll.
"""

import html
import itertools
import re
from typing import Final

from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.drawing import shapes
from meeplezoo.play.typed_moves import in_reading_order

_MOST_NAMED: Final = 4
_SHORTEST_WRAPPED, _COLUMNS = 60, 100


def legal_moves(view: View) -> dict[str, int]:
    """By name, in reading order."""
    actions = {view.action_name(action): action for action in view.legal_actions()}
    return {name: actions[name] for name in in_reading_order(actions)}


def question(view: View) -> str:
    if ask := view.game.definition.guide.question:
        return ask(view.sample_state(0, manual_chance=True).position, view.game.config)
    *others, last = legal_moves(view)
    if len(others) >= _MOST_NAMED:
        return f"Choose one of your {len(others) + 1} moves."
    if others:
        return f"Choose your move: {', '.join(others)} or {last}."
    return f"You have only one move: {last}."


def choices(view: View) -> str:
    """The game's own shapes, and a button for each legal action that has none."""
    sample, draw = view.sample_state(0, manual_chance=True), view.game.definition.draw_choices

    def legal(*first: int) -> list[int]:
        ahead = sample.clone()
        for action in first:
            ahead.apply(action)
        return ahead.view(view.seat).legal_actions()

    drawn = "".join(draw(sample.position, view.game.config, legal)) if draw else ""
    shaped = set(map(int, re.findall(r' data-actions="(\d+)', drawn)))
    others = {name: one for name, one in legal_moves(view).items() if one not in shaped}
    return drawn + "".join(shapes.button(name, action) for name, action in others.items())


def terms(view: View) -> dict[str, str]:
    """By a move's name, what the page has a person agree to before it is played."""
    grave = r'data-actions="(\d+)" data-button="[^"]*" data-tip="([^"]*)" data-confirm="1"'
    found = re.findall(grave, choices(view))
    return {view.action_name(int(action)): html.unescape(words) for action, words in found}


def rules(game: Game) -> str:
    """With a line for each paragraph, which the page wraps."""
    lines = game.rules_text.splitlines()
    text = "".join(lines[:1])
    for line, following in itertools.pairwise(lines):
        text += f" {following.strip()}" if _wraps(line, following) else f"\n{following}"
    for pattern, words in (game.definition.guide.rewording or {}).items():
        text = re.sub(pattern, words, text)
    return text.strip()


def _wraps(line: str, following: str) -> bool:
    """Whether a line was broken only to fit, and not to begin a paragraph or a list's item."""
    word = re.match(r" *(?!- |\d+\. )(\S+)", following)
    if word is None or len(line) < _SHORTEST_WRAPPED:
        return False
    return (
        following.startswith(" ") or not line.endswith(".") or len(f"{line} {word[1]}") > _COLUMNS
    )
