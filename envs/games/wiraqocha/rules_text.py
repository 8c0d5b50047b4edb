"""Wiraqocha's rules in words, as they stand under a game's options and components.

Each function gives a section as a list of paragraphs and list items, still to be wrapped.
"""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, Final

from meeplezoo.envs.games.wiraqocha.components import set_up_name
from meeplezoo.envs.games.wiraqocha.parts import SET_UPS, TILE_NAMES
from meeplezoo.envs.kit import counted

POWERS: Final = {
    "android factory": 'a building. "factory" rolls one more die for 3 cubes',
    "recovery workshop": "a building. A disc comes back from the Graveyard free each turn",
    "production tanks": "a building. You collect 2 more cubes",
    "transport tunneller": "a building. Looting needs only the match, whatever the defence",
    "flying fortress": '"fortress" marks a tile of yours, and two dice must beat its defence',
    "force field": '"field", once for each owner, marks a tile of yours that nobody may attack',
    "battle exoskeleton": '"exoskeleton" turns a die into a 5',
    "psychic probe": '"probe" turns an enemy defence die into a 1',
    "death ray": '"ray", once a game, destroys a tile, and its disc unless that is a camp',
    "juggernaut": "a unit, which is one more zeppelin",
    "android explorer": "a unit, which is one more explorer",
    "mechanical miner": "a unit, which is one more drilling",
}


def rules_text(options: Mapping[str, Any]) -> str:
    expansion = options["expansion"]
    sections = [
        ["WIRAQOCHA, WITH THE WAY OF THE FEATHERED SERPENT" if expansion else "WIRAQOCHA"],
        _goal(options),
        _tiles(options),
        _discs(expansion),
        _turn(expansion),
        _attacks(options),
        _cards(options),
        *([_shrines(), _pact(options["players"])] if expansion else []),
    ]
    return "\n\n".join("\n".join(map(_wrapped, filter(None, part))) for part in sections) + "\n"


def _wrapped(text: str) -> str:
    indent = "  " if text.startswith("- ") else ""
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def _goal(options: Mapping[str, Any]) -> list[str]:
    targets = options["components"]["victory"][str(options["players"])]
    return [
        f"{options['players']} players spend dice to hold the tiles of a valley. You win the "
        f"moment that, in your own turn, you hold {counted(targets['relics'], 'relic')}; or "
        f"{counted(targets['crystals'], 'crystal')}; or cards whose costs add up to the Leviathan: "
        f"{counted(targets['leviathan_cubes'], 'cube')} and "
        f"{counted(targets['leviathan_crystals'], 'crystal')}. A game that is undecided after "
        f"{counted(options['max_turns'], 'turn')} is cut off. An action is a verb and then its "
        'arguments, one decision each: "conquer", "at 12", "disc zeppelin", "die 6", "die 6". '
        "The rules of the base game are a reconstruction."
    ]


def _tiles(options: Mapping[str, Any]) -> list[str]:
    in_play = SET_UPS[set_up_name(options)]
    alike: dict[str, list[str]] = {}
    for number, name in enumerate(TILE_NAMES):
        if in_play >> number & 1:
            for fact in _facts(options["components"]["tiles"][name]):
                alike.setdefault(fact, []).append(name)
    lines = [f"- {fact}: {', '.join(names)}." for fact, names in sorted(alike.items())]
    return ["Tiles, by what they are and what they give their holder:", *lines]


def _facts(tile: Mapping[str, Any]) -> Iterable[str]:
    facts = {
        "cubes": f"Income of {counted(tile['cubes'], 'cube')}",
        "dice": f"{tile['dice']} more {'die' if tile['dice'] == 1 else 'dice'} a turn",
        "rerolls": f"{counted(tile['rerolls'], 'reroll')} a turn",
        "pays_on": f"A cube whenever a die of yours comes to show {tile['pays_on']}",
        "vein": "Veins",
        "relic": "Start with a relic",
        "mountain": "Mountains",
    }
    return (fact for key, fact in facts.items() if tile[key])


def _discs(expansion: bool) -> list[str]:
    sides = (
        "You start with 2 cubes and seven discs, and first choose each disc's side in secret: "
        "camp/colony, zeppelin/patrol, explorer/patrol, drilling/colonist, explorer/colonist, "
        "drilling/helicopter, zeppelin/helicopter. A side shows when the disc first enters the "
        "board."
    )
    plain = "You start with no cubes, a camp, and two each of zeppelin, explorer and drilling."
    return [
        f"Discs. A tile holds one. {sides if expansion else plain}",
        "- camp: natural defence 5. While yours is off the board you may move no other disc, nor "
        "defend, loot, build or extract.",
        "- explorer: takes the relic on its tile.",
        "- drilling: 1 extraction point, or 2 on a vein.",
        "- zeppelin: flies, transports, and is taken only by a flyer.",
        "- colony: a camp with defence 2 that gives a cube." * expansion,
        "- colonist: gives a cube." * expansion,
        "- helicopter: flies, and is taken only by a helicopter." * expansion,
        "- patrol: see Attacks." * expansion,
        "A disc that moves gives up its old tile, with any defence die, Fortress or Field there.",
    ]


def _turn(expansion: bool) -> list[str]:
    first = 'You may "sign" a pact and consult the "oracle". ' * expansion
    priest = '; "priest"' * expansion
    either_phase = '; "demon"; "improve"; "help"' * expansion
    return [
        f'Phase I. {first}You collect your income. Then, in any order: "withdraw" a defence die; '
        '"transport", which sends your zeppelin to the reserve and puts in its place a disc that '
        f'does not fly, from the reserve or another tile{priest}{either_phase}. Then "roll": 3 '
        "dice and those that your tiles give, less one for each die still on defence.",
        'Phase II, in any order, until you "end":',
        f'- "conquer" or "loot"; "defend" a tile with a die (it shows 6 at most){either_phase}.',
        '- "raise" or "lower" a die by 1, within 1 to 12, for 2 cubes; "reroll" one, once for each '
        "reroll that your tiles give.",
        '- Once a turn each: an "extra" die for a crystal; "buy" a disc back from the Graveyard '
        'for 3 cubes; "build" a face-up card'
        + ', or "build reserved"' * expansion
        + "; each card's power.",
        "Phase III. Every 2 extraction points give a crystal, and you keep at most 3 cubes.",
    ]


def _attacks(options: Mapping[str, Any]) -> list[str]:
    expansion = options["expansion"]
    caves = "; the caves are a 7" * (set_up_name(options) == "expansion_3_4")
    priest = ', "die priest" last' * expansion
    patrol = (
        '- A defender with a patrol beside the target may sacrifice it ("patrol ...") to stop '
        "either attack, even through the tunneller. The dice stay spent."
    )
    screens = (
        "- Screens hide everyone else's crystals and relics. A looter may ask for either, and gets "
        "nothing if the victim has none."
    )
    return [
        f"Attacks. Match the tile: dice that sum to its number (two or more for 7 to 12{caves}), "
        "or exactly its double or sequence. If it has a defence, the higher of its die and its "
        f"disc's, also spend one die that is higher still. Pick dice from high to low{priest}; "
        '"pass" stops where you could go on.',
        '- A conquest brings a disc from your reserve ("disc ..."; the tile must touch one of '
        'yours, except for the camp) or from any tile ("from ..."). Only flyers conquer mountains, '
        "and other discs leave one only by transport. The loser goes to the Graveyard; a camp goes "
        "to its owner's reserve.",
        '- Looting an enemy camp takes a "crystal", a "relic" or a card that is not a building '
        '("card ..."). A camp on a mountain needs a flyer of yours on the board or in reserve. A '
        "stolen unit brings its disc.",
        patrol * expansion,
        screens * options["screens"],
    ]


def _cards(options: Mapping[str, Any]) -> list[str]:
    improving = (
        'For a crystal, which counts for the Leviathan, you may "improve" a unit. It becomes a '
        "building. The juggernaut gains defence 3, the android explorer a cube for each conquest, "
        "and the mechanical miner 1 more extraction point."
    )
    return [
        "Cards, with their costs in cubes+crystals:",
        *(
            f"- {name} ({cost['cubes']}+{cost['crystals']}): {POWERS[name]}."
            for name, cost in options["components"]["cards"].items()
        ),
        improving * options["expansion"],
    ]


def _shrines() -> list[str]:
    return [
        'Three tiles have powers of their own. An offering is 2 "cubes" or a "crystal".',
        "- The Oracle (new 8) shows the deck's top three cards. You must reserve one, to build on "
        "a later turn; a card that you had reserved goes on top of the deck.",
        "- With the Demon's Cave (new 9), an offering sends the Demon to any tile. Unless that is "
        "his Cave, it yields nothing, its relic cannot be taken, and the Oracle or the Sanctuary "
        "stops working.",
        "- With the Sanctuary (new 10), an offering in Phase I sends the Priest to a tile of "
        "yours. Away from the Sanctuary he lends its holder a die each turn, worth the tile's "
        "number or one of its faces, to match or to beat a defence in a conquest. He goes home "
        "when his tile is conquered.",
    ]


def _pact(players: int) -> list[str]:
    judged = "6 discs of your opponent" if players == 2 else "5 discs of each opponent"
    return [
        "The pact. After the first round, if you have fewer discs on the board than everyone else, "
        'you may sign. Signing, and "help" once in each later turn, give 2 cubes and a die, and '
        "are the steps 1 to 6. Step 2 gives up the Leviathan, step 4 the crystals, step 6 the "
        "relics. Your secret objective counts only from step 6: villages (hold the four "
        "sequences), ruins (hold 1-1 to 4-4), somnium (hold every vein and the Sanctuary), or "
        f"judgment ({judged} in the Graveyard, in anyone's turn)."
    ]
