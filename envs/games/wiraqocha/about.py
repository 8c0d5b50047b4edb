"""What each of Wiraqocha's tiles, discs, cards and verbs is, for a person who points at it."""

from typing import Final

from meeplezoo.envs.games.wiraqocha import attacks, layout, parts, victory, words
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import CARD_NAMES, DISC_NAMES, NONE, TILE_FACES
from meeplezoo.envs.games.wiraqocha.rules_text import POWERS
from meeplezoo.envs.kit import counted, has

_CAMP: Final = "It must be on the board before any other disc may move."
DISC_POWERS: Final = (
    f"A base, with defence {attacks.CAMP_DEFENCE}. {_CAMP}",
    f"A base, with defence {attacks.COLONY_DEFENCE} and a cube each turn. {_CAMP}",
    "It flies to mountains and carries other discs. Only a flyer takes it.",
    "It takes the relic on its tile.",
    "It gives half a crystal each turn, or a whole one on a vein.",
    "Its owner may give it up to stop an attack on a tile beside it.",
    "It gives a cube each turn.",
    "It flies to mountains. Only a helicopter takes it.",
    "One more zeppelin, with defence 3 once it is improved.",
    "One more explorer, which gains a cube by each conquest once it is improved.",
    "One more drilling, which gives half a crystal more once it is improved.",
)
WAYS: Final = ("the Leviathan", "crystals", "relics")  # of winning, as a pact gives them up
PACT: Final = (
    "You get 2 cubes and a die now, and a secret objective. In each later turn you may take "
    "another step, for as much again. Step 2 gives up winning by the Leviathan, step 4 by "
    "crystals, and step 6 by relics. Your objective can win only from step 6."
)
# Each verb's button, and what it does.
VERBS: Final = {
    layout.CONSULT: ("Consult the Oracle", "See the deck's top three cards, and reserve one."),
    layout.ROLL: ("Roll the dice", "This ends Phase I. Each die on defence is one fewer to roll."),
    layout.WITHDRAW: ("Withdraw", "Take a defence die off your tile, to roll it this turn."),
    layout.TRANSPORT: ("Transport", "Send a zeppelin home, and land another disc in its place."),
    layout.SEND_PRIEST: ("Priest", "For an offering, he goes to your tile and lends you a die."),
    layout.SEND_DEMON: ("Demon", "For an offering, he goes to any tile, and it yields nothing."),
    layout.IMPROVE: ("Improve", "For a crystal, a unit gets better and cannot be stolen."),
    layout.CONQUER: ("Conquer", "Spend dice that match a tile, and put a disc on it."),
    layout.LOOT: ("Loot", "Match the tile of an enemy camp, and take a crystal, relic or card."),
    layout.DEFEND: ("Defend", "Put a die on your tile. An attacker needs a higher one."),
    layout.RAISE: ("Raise", "Add 1 to a die, for 2 cubes."),
    layout.LOWER: ("Lower", "Take 1 from a die, for 2 cubes."),
    layout.REROLL: ("Reroll", "Roll a die again, with a reroll that your tiles give."),
    layout.EXTRA: ("Extra die", "Roll one more die, for a crystal."),
    layout.BUY: ("Buy back", "Bring a disc back from the Graveyard, for 3 cubes."),
    layout.BUILD: ("Build", "Pay for a face-up card. Its cost counts towards the Leviathan."),
    layout.BUILD_RESERVED: ("Build reserved", "Pay for the card that you reserved."),
    layout.USE_FACTORY: ("Factory", "Roll one more die, for 3 cubes."),
    layout.USE_FORTRESS: ("Fortress", "Mark your tile, so that two dice must beat its defence."),
    layout.USE_FIELD: ("Field", "Once only, mark a tile of yours that nobody may attack."),
    layout.USE_EXOSKELETON: ("Exoskeleton", "Turn a die into a 5."),
    layout.USE_PROBE: ("Probe", "Turn an enemy's defence die into a 1."),
    layout.USE_RAY: ("Death ray", "Once in the game, destroy a tile and its disc."),
    layout.END: ("End turn", "Your drillings give crystals, and you keep 3 cubes at most."),
}
_SHRINES: Final = {
    parts.ORACLE: "The Oracle lets its holder reserve a card each turn.",
    parts.DEMONS_CAVE: "The Cave lets its holder send the Demon.",
    parts.SANCTUARY: "The Sanctuary lets its holder send the Priest.",
}
_MARKERS: Final = {
    "Demon": "The Demon is here. Any tile but his Cave then yields nothing.",
    "Priest": "The Priest is here. Away from the Sanctuary, he lends the tile's holder a die.",
    "Fortress": "The Fortress is here, so two dice must beat the defence.",
    "Field": "The Field is here, so nobody may attack.",
}


def disc(number: int) -> str:
    return f"{DISC_NAMES[number].capitalize()}: {DISC_POWERS[number]}"


def card(config: Config, number: int) -> str:
    return f"The {CARD_NAMES[number]} costs {card_terms(config, number)}"


def card_terms(config: Config, number: int) -> str:
    cost = counted(config.cube_cost[number], "cube")
    if crystals := config.crystal_cost[number]:
        cost += f" and {counted(crystals, 'crystal')}"
    return f"{cost}: {POWERS[CARD_NAMES[number]]}."


def price(number: int) -> str:
    """The dice that match a tile."""
    first, *others = TILE_FACES[number]
    if not others:
        return str(first)
    return f"two {first}s" if others == [first] else f"a {first}, a {others[0]} and a {others[1]}"


def tile(pos: Position, config: Config, number: int) -> str:
    (total, *others), said = TILE_FACES[number], []
    dice = "two or more dice" if total >= 7 else "dice"
    said.append(f"It takes {price(number) if others else f'{dice} that sum to {total}'}.")
    amounts = {"cube": config.cubes, "reroll": config.rerolls}
    gifts = [counted(each[number], name) for name, each in amounts.items() if each[number]]
    if extra := config.dice[number]:
        gifts.append(f"{extra} more {'die' if extra == 1 else 'dice'}")
    if gifts:
        said.append(f"It gives {' and '.join(gifts)} each turn.")
    faces = [face for face, paying in enumerate(config.jungle.tolist()) if paying == number]
    said += [f"It gives a cube whenever a die of its holder shows {face}." for face in faces]
    said += ["On its vein, drilling counts double."] * has(config.veins, number)
    said += ["An explorer would take its relic."] * has(pos.relic_tiles, number)
    said += ["It is a mountain, which only flyers conquer."] * has(config.mountains, number)
    said += [_SHRINES[number]] if number in _SHRINES else []
    said += [_MARKERS[name] for name in words.markers_on(pos, number)]
    if pos.owner[number] != NONE and (defence := attacks.defence_of(pos, number)):
        said.append(f"An attack also needs a die above its defence of {defence}.")
    return " ".join(said)


def objective(config: Config, route: int) -> str:
    buried = "6 of your opponent's discs" if config.players == 2 else "5 discs of each opponent"
    return {
        parts.VILLAGES: "hold the tiles 1-2-3, 2-3-4, 3-4-5 and 4-5-6",
        parts.RUINS: "hold the tiles 1-1, 2-2, 3-3 and 4-4",
        parts.SOMNIUM: "hold every vein and the Sanctuary",
        parts.JUDGMENT: f"have {buried} in the Graveyard",
    }[route]


def next_step(pos: Position) -> str:
    """What the mover's next step of the pact brings and costs."""
    step = int(pos.step[pos.mover]) + 1
    said = f"Take step {step} of {victory.LAST_STEP} of your pact, for 2 cubes and a die."
    if step in victory.WAIVED_AT:
        said += f" You give up winning by {WAYS[victory.WAIVED_AT.index(step)]} for good."
    else:
        said += " This step gives nothing up."
    return said + " Your objective can then win." * (step == victory.LAST_STEP)
