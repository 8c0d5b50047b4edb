"""Covenstead's rules in words, as they stand under a game's options."""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, Final

_FARMERS: Final = """
Farmers. You may also put the meeple on a field: "meeple field 3". A field goes by its lowest
half-edge: 0 and 1 are north, 2 and 3 east, 4 and 5 south, 6 and 7 west, clockwise. A field is never
finished, so its meeples, the farmers, stay to the end. It then scores 3 for each finished city that
it borders.
"""
_NO_FARMERS: Final = "\nNo meeple may stand on a field, and fields score nothing.\n"

_RITUAL: Final = """
The ritual has six seats, worth {values} in that order. In step 3 you may say
"ritual" instead, which puts a meeple from your supply on the first free seat. Whoever fills the
fifth says "start" or "wait"; filling the sixth starts it. It happens at once, before step 4. A die
names a seat: that meeple is lost for good, and its owner scores the seat's value times a second
die. Every other seated meeple scores its seat's value and goes home. A 6 with the sixth seat empty
harms nobody. The seats are then free again. If meeples are still seated when the game ends, one die
is rolled, and each scores its seat's value times that die.
"""

_TILES: Final = files(__package__).joinpath("tiles.txt").read_text(encoding="utf-8")
_KEY_WITHOUT_FIELDS: Final = """\
The 72 tiles, unrotated. A line gives a letter, the number of copies, and the tile's segments.
city:NW is a city over those edges, and a closing ! is a pennant. road:ES is a road between those
edges; with one edge, it ends on the tile. Every other edge is field.
"""


def rules_text(options: Mapping[str, Any]) -> str:
    game = "Carcassonne with a ritual added" if options["ritual"] else "Carcassonne"
    values = ", ".join(map(str, options["seat_values"]))
    ritual = _RITUAL.format(values=values) if options["ritual"] else ""
    return f"""\
COVENSTEAD

{options["players"]} players build a landscape of square tiles and claim parts of it.
Each has 7 meeples. When the tiles run out, the highest score wins, and equal scores share the win.
This is {game}.

Your turn.

1. A tile is drawn. One that fits nowhere leaves the game, and you draw again.
2. Lay it beside the others so that all touching edges match: city to city, road to road, field to
   field. "tile -1,2 r3" gives x,y (x grows east, y south) and the clockwise quarter turns.
   Of turns that look the same, name the lowest.
3. You may put a meeple from your supply on one segment of that tile, if the whole feature that the
   segment is part of holds none: "meeple city N", "meeple road E" or "meeple cloister". A city or
   road goes by its first edge in the order N, E, S, W. Or say "pass".
4. Every feature that the tile finished is scored, and its meeples go home.

Features join as tiles are laid, so one may come to hold several meeples. Whoever has the most
scores it, and tied players each score in full. A tile counts once in a feature.

- A road is finished when both ends stop or it forms a ring: 1 point a tile.
- A city is finished when it has no open edge: 2 a tile and 2 a pennant.
- A cloister is finished when all eight cells around it hold tiles: 9.

At the end, an unfinished road or city scores 1 a tile and 1 a pennant, and a cloister scores 1 and
1 for each tile around it.
{_FARMERS if options["farmers"] else _NO_FARMERS}{ritual}
{_tiles(options["farmers"])}"""


def _tiles(with_fields: bool) -> str:
    if with_fields:
        return re.sub(r"(?m)^# ?", "", _TILES)
    return _KEY_WITHOUT_FIELDS + re.sub(r"(?m)^#.*\n| +field:\S+", "", _TILES)
