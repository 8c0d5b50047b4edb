"""Turns any function from a prompt to a reply, such as a language model, into an agent."""

from collections.abc import Callable

import meeplezoo as mz


class TextAgent:
    def __init__(self, reply: Callable[[str], str], tries: int = 3) -> None:
        self.reply, self.tries = reply, tries

    def act(self, view: mz.View) -> int:
        legal = view.legal_actions()
        if len(legal) == 1:
            return legal[0]
        lately = [
            f"{'chance' if player == mz.CHANCE else f'player_{player}'}: {name}"
            for player, name in view.history()[-30:]
        ]
        prompt = "\n\n".join(
            [
                view.game.rules_text,
                "The latest moves:\n" + "\n".join(lately),
                view.text(),
                "End your reply with one of these moves, alone on its line:\n"
                + "\n".join(map(view.action_name, legal)),
            ]
        )
        for _ in range(self.tries - 1):
            try:
                return self._ask(view, prompt)
            except mz.IllegalActionError as error:  # it names the nearest legal moves
                prompt += f"\n\nYour last reply failed: {error}"
        return self._ask(view, prompt)  # in a tournament, one more failure forfeits the game

    def _ask(self, view: mz.View, prompt: str) -> int:
        last_line = self.reply(prompt).strip().rpartition("\n")[2]
        return view.parse_action(last_line.strip("*`'\". "))


def stand_in(prompt: str) -> str:
    """In place of a model: it picks the last move on offer."""
    return "Let me think.\n" + prompt.splitlines()[-1].upper()


if __name__ == "__main__":
    print(mz.tournament("hununga", {"text": TextAgent(stand_in), "random": "random"}, games=10))
