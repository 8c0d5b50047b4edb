"""What is in the box: tiles, discs, cards and pacts, by number and by name."""

from typing import Final

NONE: Final = -1  # no tile, seat, disc or card


def _set_of(*members: int) -> int:
    """Sets of tiles, discs and cards are words with a bit for each."""
    return sum(1 << member for member in members)


# Tiles. A name is the dice that match it; the Caves are a second 7.
TILE_NAMES: Final = (
    *(str(number) for number in range(1, 13)),
    *("1-1", "2-2", "3-3", "4-4", "5-5", "6-6", "1-2-3", "2-3-4", "3-4-5", "4-5-6"),
    *("caves", "new 3", "new 4", "new 5", "new 8", "new 9", "new 10"),
)
TILES: Final = len(TILE_NAMES)
TILE_FACES: Final = tuple(
    (7,) if name == "caves" else tuple(map(int, name.removeprefix("new ").split("-")))
    for name in TILE_NAMES
)


def _tiles(*names: str) -> int:
    return _set_of(*map(TILE_NAMES.index, names))


CAVES: Final = TILE_NAMES.index("caves")  # the expansion's own tiles follow it
ORACLE, DEMONS_CAVE, SANCTUARY = map(TILE_NAMES.index, ("new 8", "new 9", "new 10"))
ALL_TILES: Final = (1 << TILES) - 1
SET_UPS: Final = {
    "base": (1 << CAVES) - 1,
    "expansion_2": ALL_TILES & ~_tiles("3", "4", "5", "8", "caves"),
    "expansion_3_4": ALL_TILES,
}
SEQUENCE_VILLAGES: Final = _tiles("1-2-3", "2-3-4", "3-4-5", "4-5-6")
TEMPLE_RUINS: Final = _tiles("1-1", "2-2", "3-3", "4-4")

# Discs, by the face that they show. The last three come with cards.
DISC_NAMES: Final = (
    *("camp", "colony", "zeppelin", "explorer", "drilling", "patrol", "colonist", "helicopter"),
    *("juggernaut", "android explorer", "mechanical miner"),
)
CAMP, COLONY, ZEPPELIN, EXPLORER, DRILLING, PATROL, COLONIST, HELICOPTER = range(8)
JUGGERNAUT, ANDROID, MINER = range(8, 11)
DISCS: Final = len(DISC_NAMES)
# The two sides of each of a player's seven discs. The base game has only the first.
SIDES: Final = (
    (CAMP, COLONY),
    (ZEPPELIN, PATROL),
    (EXPLORER, PATROL),
    (DRILLING, COLONIST),
    (EXPLORER, COLONIST),
    (DRILLING, HELICOPTER),
    (ZEPPELIN, HELICOPTER),
)
TROOPS: Final = len(SIDES)
ALL_DISCS: Final = (1 << DISCS) - 1
CAMPS: Final = _set_of(CAMP, COLONY)
TRANSPORTS: Final = _set_of(ZEPPELIN, JUGGERNAUT)
FLYERS: Final = TRANSPORTS | _set_of(HELICOPTER)
EXPLORERS: Final = _set_of(EXPLORER, ANDROID)
DRILLS: Final = _set_of(DRILLING, MINER)
SETTLERS: Final = _set_of(COLONY, COLONIST)

# Cards
CARD_NAMES: Final = (
    *("android factory", "recovery workshop", "production tanks", "transport tunneller"),
    *("flying fortress", "force field", "battle exoskeleton", "psychic probe", "death ray"),
    *DISC_NAMES[JUGGERNAUT:],
)
FACTORY, WORKSHOP, TANKS, TUNNELLER, FORTRESS, FIELD, EXOSKELETON, PROBE, RAY = range(9)
CARDS: Final = len(CARD_NAMES)
CARD_OF_DISC: Final = CARDS - DISCS  # add this to a disc that comes with a card
ALL_CARDS: Final = (1 << CARDS) - 1
INVENTIONS: Final = ALL_CARDS & ~_set_of(FACTORY, WORKSHOP, TANKS, TUNNELLER)
UNIT_CARDS: Final = _set_of(JUGGERNAUT, ANDROID, MINER) << CARD_OF_DISC

# Ways to win: three open to all, then the pacts' four objectives
ROUTE_NAMES: Final = ("leviathan", "crystals", "relics", "villages", "ruins", "somnium", "judgment")
LEVIATHAN, CRYSTALS, RELICS, VILLAGES, RUINS, SOMNIUM, JUDGMENT = range(7)
OPEN_ROUTES: Final = 3
ROUTES: Final = len(ROUTE_NAMES)
