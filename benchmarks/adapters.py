"""Measures the vector environment and the text agent, for docs/ecosystems.md."""

import functools
from collections.abc import Iterator
from pathlib import Path

import gymnasium
import numpy as np

import meeplezoo as mz

from pages import rewrite, table
from workloads import Task, run_for

GAMES = ("hununga", "viginti", "covenstead", "wiraqocha")
NUM_ENVS, ROUNDS, SECONDS = 1024, 3, 1.5


def vector_task(name: str, opponent: str, mode: str) -> Task:
    """The learner plays its first legal action, which costs both sides the same."""
    envs = gymnasium.make_vec(f"meeplezoo/{name}-v0", NUM_ENVS, mode, opponent=opponent)
    infos = envs.reset(seed=0)[1]

    def step() -> tuple[int, int]:
        nonlocal infos
        infos = envs.step(infos["action_mask"].argmax(axis=1))[4]
        return NUM_ENVS, 0

    for _ in range(40):  # past the openings, in which all the games are in step
        step()
    return step


def speeds() -> Iterator[list[str]]:
    for name in GAMES[:2]:
        for opponent in ("random", "heuristic"):
            tasks = [vector_task(name, opponent, mode) for mode in ("vector_entry_point", "sync")]
            rates = [[run_for(task, SECONDS)[0] for task in tasks] for _ in range(ROUNDS)]
            ours, sync = np.median(rates, axis=0)
            yield [
                name,
                f"`{opponent}`",
                f"{round(ours, -3):,.0f}",
                f"{round(sync, -2):,.0f}",
                f"{ours / sync:.1f}",
            ]


def plain_prompt(view: mz.View) -> str:
    """What a simple agent sends for every decision."""
    who = lambda player: "chance" if player == mz.CHANCE else f"player_{player}"  # noqa: E731
    lately = "\n".join(f"{who(player)}: {name}" for player, name in view.history()[-30:])
    legal = "\n".join(map(view.action_name, view.legal_actions()))
    ending = f"End your reply with one of these moves, alone on its line:\n{legal}"
    return "\n\n".join([view.game.rules_text, f"The latest moves:\n{lately}", view.text(), ending])


def characters(name: str) -> list[str]:
    """For one seat, in ten games of the heuristic against itself."""
    game, sent = mz.load_game(name), np.zeros(3)
    heuristic = mz.load_agent("heuristic", game, 0)

    def reply(view: mz.View, messages: list[dict[str, str]]) -> str:
        rules, prompt = (len(message["content"]) for message in messages)
        sent[:] = sent[0] + len(plain_prompt(view)), sent[1] + prompt, rules
        return view.action_name(heuristic.act(view))

    for seed in range(10):
        state = game.new_state(seed)
        while not state.is_over:
            view = state.view()
            agent = heuristic if view.seat else mz.text_agent(functools.partial(reply, view))
            state.apply(agent.act(view))
    plain, ours = sent[0] / 10, sent[1] / 10 + sent[2]
    return [name, f"{round(ours, -2):,.0f}", f"{round(plain, -2):,.0f}", f"{ours / plain:.0%}"]


if __name__ == "__main__":
    text = "\n".join(
        [
            table("Steps a second", "Game|Opponent|Ours|`SyncVectorEnv`|Times as many", speeds()),
            table("Characters in a game", "Game|`text_agent`|Plain|Share", map(characters, GAMES)),
        ]
    )
    print(text)
    rewrite(Path(__file__).parents[1] / "docs" / "ecosystems.md", "bench-adapters", text)
