"""The page of a replay. Each frame is a list of the numbers of its picture's parts."""

import base64
import gzip
import hashlib
import html
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

from meeplezoo.envs.art import look, picture
from meeplezoo.envs.core.state import State
from meeplezoo.envs.replays.records import frames


def page(end: State, sights: Sequence[int | None], names: Sequence[str]) -> str:
    style, script, frame = (
        files(__package__).joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("css", "js", "html")
    )
    packed = gzip.compress(
        json.dumps(_data(end, sights, names), separators=(",", ":")).encode(), mtime=0
    )
    return Template(frame).substitute(
        title=html.escape(f"{end.game.name.capitalize()}: {end._status()}"),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        picture=picture.OPENING + "</svg>",
        data=base64.b64encode(packed).decode(),
    )


def _data(end: State, sights: Sequence[int | None], names: Sequence[str]) -> dict[str, Any]:
    numbers: dict[str, int] = {}
    views: list[dict[str, Any]] = [{"seat": seat, "frames": [], "moves": []} for seat in sights]
    scores, turns = [], []
    for state, latest in frames(end, sights):
        scores.append(state.scores.tolist())
        turns.append(int(state._position().turn))
        for view, moves in zip(views, latest, strict=True):
            parts = picture.parts(state, view["seat"], moves)
            view["frames"].append([numbers.setdefault(part, len(numbers)) for part in parts])
            view["moves"] += moves[-1:]
    seats = [
        {"name": name, "colour": look.seat_colour(seat), "token": look.token(seat, 0, 0, 9)}
        for seat, name in enumerate(names)
    ]
    return {
        "parts": list(numbers),
        "views": views,
        "scores": scores,
        "turns": turns,
        "seats": seats,
    }
