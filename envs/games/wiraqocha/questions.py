"""What Wiraqocha asks a person, and the shapes and buttons by which they answer."""

from collections.abc import Iterator
from typing import Final

from meeplezoo.envs.games.wiraqocha import (
    about,
    attacks,
    deck,
    dice,
    drawing,
    hex_art,
    layout,
    words,
)
from meeplezoo.envs.games.wiraqocha.layout import CARD, DIE, DISC, TILE, Config, Position
from meeplezoo.envs.games.wiraqocha.parts import CARD_NAMES, DISC_NAMES, SIDES, TILE_NAMES, TROOPS
from meeplezoo.envs.kit import counted, has
from meeplezoo.envs.kit.drawing import Legal, button

# By verb, for its first argument.
_WHICH: Final = {
    layout.WITHDRAW: "From which of your tiles do you take the defence die?",
    layout.TRANSPORT: "Which of your zeppelins goes home, and leaves its tile to another disc?",
    layout.SEND_PRIEST: "To which of your tiles do you send the Priest?",
    layout.SEND_DEMON: "To which tile do you send the Demon?",
    layout.IMPROVE: "Which of your units do you improve, for a crystal?",
    layout.CONQUER: "Which tile do you conquer? Your dice can pay for those that are outlined.",
    layout.LOOT: "Which camp do you loot?",
    layout.DEFEND: "Which of your tiles do you defend with a die?",
    layout.RAISE: "Which of your dice do you raise by 1, for 2 cubes?",
    layout.LOWER: "Which of your dice do you lower by 1, for 2 cubes?",
    layout.REROLL: "Which of your dice do you roll again?",
    layout.BUY: "Which disc do you buy back from the Graveyard, for 3 cubes?",
    layout.BUILD: "Which face-up card do you build?",
    layout.USE_FORTRESS: "To which of your tiles do you move the Fortress?",
    layout.USE_FIELD: "Which of your tiles does the Field shield?",
    layout.USE_EXOSKELETON: "Which of your dice do you turn into a 5?",
    layout.USE_PROBE: "On which tile do you turn the defence die into a 1?",
    layout.USE_RAY: "Which tile do you destroy for good?",
}
# By phase. {tile} is the target, and {sent} is whom an offering sends.
_QUESTIONS: Final = {
    layout.SIGNING: "You hold the fewest tiles. Will you sign a pact with the Serpent?",
    layout.CONSULTING: "You hold the Oracle. Will you consult it?",
    layout.RESERVING: "Which card do you reserve, to build in a later turn?",
    layout.RECOVERING: "Which disc does your workshop bring back from the Graveyard, for free?",
    layout.SENDING: "Which of your discs do you send to {tile}?",
    layout.CLAIMING: "What do you take from the camp on {tile}?",
    layout.GUARDING: "Which of your dice defends {tile}? It counts for 6 at most.",
    layout.OFFERING: "What do you offer, to send the {sent} to {tile}?",
    layout.INTERCEPTING: "Your {tile} is attacked. Give up a patrol beside it, to stop that?",
}
# What it means to pass, by phase.
_PASSES: Final = {
    layout.SIGNING: ("No pact", "Play on without one."),
    layout.CONSULTING: ("Do not consult", "Play on without seeing the cards."),
    layout.RECOVERING: ("None", "Leave the discs in the Graveyard."),
    layout.PAYING: ("Pay with these", "The dice that you have picked are enough."),
    layout.INTERCEPTING: ("Let it happen", "Keep your patrol, and the attack succeeds."),
}


def question(pos: Position, config: Config) -> str:
    if pos.phase == layout.MUSTERING:
        number = pos.mustered % TROOPS
        first, second = (DISC_NAMES[side] for side in SIDES[number])
        return (
            f"Choose in secret: is your disc {number + 1} of {TROOPS} {_a(first)} or {_a(second)}?"
        )
    if pos.phase == layout.CHOOSING:
        return _free_choice(pos)
    if pos.phase == layout.NAMING:
        return _WHICH[pos.verb]
    if pos.phase == layout.PAYING:
        return _payment(pos)
    sent = "Demon" if pos.verb == layout.SEND_DEMON else "Priest"
    asked = _QUESTIONS[pos.phase].format(tile=f"tile {TILE_NAMES[pos.target]}", sent=sent)
    if pos.phase == layout.SENDING and attacks.from_board(pos, config, pos.verb, pos.target):
        asked += " A disc that leaves another tile gives that up."
    return asked


def _a(name: str) -> str:
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def _free_choice(pos: Position) -> str:
    cubes = counted(pos.cubes[pos.mover], "cube")
    if pos.stage == layout.PHASE_ONE:
        return f"You have {cubes}. Roll the dice when you are ready."
    faces = ", ".join(map(str, words.faces(pos.dice)))
    have = f"You have {cubes}, and {f'dice of {faces}' if faces else 'no dice'}."
    return f"{have} {'What next?' if attacks.camp_is_out(pos) else 'Your base needs a tile.'}"


def _payment(pos: Position) -> str:
    _, defence, breakers = attacks.terms(pos, pos.verb, pos.target)
    asked = f"Pay {about.price(pos.target)}"
    if breakers:
        asked += f" and beat a defence of {defence}" + " with two dice" * bool(breakers == 2)
    if picked := ", ".join(map(str, words.faces(pos.picked))):
        may_stop = has(attacks.next_in_payment(pos), dice.STOP_NEXT)
        return f"{asked}. You have picked {picked}: pick the next die{', or stop' * may_stop}."
    return f"{asked}: pick a die, with your highest first."


def draw_choices(pos: Position, config: Config, legal: Legal) -> Iterator[str]:
    for action in legal():
        if action < TILE:
            yield _verb(pos, config, action)
        elif action < DISC:
            yield hex_art.choice_of(pos, config, action - TILE, action)
        elif action < CARD:
            yield from _disc(pos, config, action)
        elif action < DIE and pos.verb == layout.BUILD:
            yield drawing.card_choice(pos, action - CARD, action)
        elif action < DIE:
            name = CARD_NAMES[action - CARD].capitalize()
            yield button(name, action, about=about.card_terms(config, action - CARD))
        elif action < layout.PRIESTS_DIE:
            yield drawing.die_choice(pos, action - DIE + 1, action)
        else:
            yield _good(pos, action)


def _verb(pos: Position, config: Config, verb: int) -> str:
    if verb == layout.SIGN:
        return button("Sign the pact", verb, about=about.PACT, confirm=True)
    if verb == layout.HELP:
        label = f"Pact step {pos.step[pos.mover] + 1}"
        return button(label, verb, about=about.next_step(pos), confirm=True)
    label, said = _PASSES[pos.phase] if verb == layout.PASS else about.VERBS[verb]
    if verb == layout.BUILD_RESERVED:
        said += f" {about.card(config, deck.reserved_card(pos, pos.mover))}"
    return button(label, verb, about=said)


def _disc(pos: Position, config: Config, action: int) -> Iterator[str]:
    disc = action - DISC
    said = about.DISC_POWERS[disc]
    if pos.phase == layout.MUSTERING:  # the number also tells a double click from two choices
        said = f"Disc {pos.mustered % TROOPS + 1}. {said}"
    else:
        yield drawing.disc_choice(pos, config, disc, pos.phase != layout.SENDING, action)
    yield button(DISC_NAMES[disc].capitalize(), action, about=said)


def _good(pos: Position, action: int) -> str:
    if action == layout.PRIESTS_DIE:
        return button("The Priest's die", action, about="It completes the payment, once a turn.")
    label = {layout.CUBES: "2 cubes", layout.CRYSTAL: "A crystal", layout.RELIC: "A relic"}[action]
    return button(label, action)
