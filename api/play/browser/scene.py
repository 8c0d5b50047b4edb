"""What the browser is told of a game. All of it comes from the person's own view."""

from typing import Any

from meeplezoo.envs.core.view import View, unwrap_view
from meeplezoo.envs.kit.drawing import style
from meeplezoo.envs.rendering import picture
from meeplezoo.play.match import Match
from meeplezoo.play.typed_moves import in_reading_order


def scene(match: Match, may_move: bool) -> dict[str, Any]:
    view = match.view()
    state, history = unwrap_view(view), match.history()
    actions = {view.action_name(one): one for one in view.legal_actions() if may_move}
    return {
        "game": view.game.name.capitalize(),
        "seat": match.seat,
        "seats": [
            {"name": name, "colour": style.seat_colour(n)} for n, name in enumerate(match.names)
        ],
        "player": state.player,
        "result": f"{match.verdict} {state.status().capitalize()}." if match.is_over else None,
        "picture": picture.svg(state, view.seat, history[-picture.LATEST_MOVES :]),
        "choices": _choices(view) if actions else "",
        "legal": [[actions[name], name] for name in in_reading_order(actions)],
        "history": history,
    }


def _choices(view: View) -> str:
    state = unwrap_view(view)

    def legal(*first: int) -> list[int]:
        """In a sample with manual dice, so that looking ahead shows no secret and no roll."""
        ahead = view.sample_state(0, manual_chance=True)
        for action in first:
            ahead.apply(action)
        return ahead.view(view.seat).legal_actions()

    draw = state.rules.definition.draw_choices
    return "".join(draw(state.position, state.rules.config, legal)) if draw else ""
