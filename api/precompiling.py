"""All the compiled code that a game's environments and agents use, in parts."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meeplezoo.agents.files import agent_for
from meeplezoo.agents.loading import baselines, load_agent
from meeplezoo.agents.networks.rows import compiled_gather
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.agents.search.network import search_agent
from meeplezoo.envs.compiler.nonzeros import compress_rows
from meeplezoo.envs.compiler.thread_pool import compiled_spin
from meeplezoo.envs.core.agent import Agent
from meeplezoo.envs.core.built_in_agent import BuiltInAgent, LoneDecision
from meeplezoo.envs.core.encoders import whole_encoder
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.kit.layout import Array
from meeplezoo.factories import batch_env
from meeplezoo.training.network import kernels
from meeplezoo.training.runs.settings import TrainConfig


class Part(NamedTuple):
    title: str
    compile: Callable[[], None]


def parts_of(game: Game, gpu: str | None) -> list[Part]:
    def part(title: str, compile_part: Callable[..., None], *arguments: object) -> Part:
        return Part(f"{game.name}: {title}", functools.partial(compile_part, game, *arguments))

    encodings = game.definition.encodings
    parts = [part("the rules", _rules), *(part(name, _encoding, name) for name in encodings)]
    parts += [part(name, _baseline, name) for name in baselines(game)]
    parts.append(part("search with a network", _network_search))
    parts.append(part("self-play", _selfplay))
    parts.append(part("td and its search", _afterstates))
    if gpu:
        parts += [part(f"{name} on {gpu}", _kernels, name, gpu) for name in encodings]
    return parts


def _rules(game: Game) -> None:
    game.engine.compile_all()
    game.engine.observe(whole_encoder(game).encoding.write)
    for compile_shared in (compiled_gather, compiled_spin, compress_rows):
        compile_shared()


def _encoding(game: Game, name: str) -> None:
    write = game.definition.encodings[name].write
    game.engine.observe(write)
    game.engine.step(write)


def _baseline(game: Game, name: str) -> None:
    _agent(game, load_agent(name, game, seed=0))


def _network_search(game: Game) -> None:
    def evenly(observations: Array, masks: Array) -> tuple[Array, Array]:
        return np.zeros(masks.shape), np.zeros((len(masks), game.players))

    _agent(game, search_agent(evenly, simulations=1, seed=0))


def _agent(game: Game, agent: Agent) -> None:
    assert isinstance(agent, BuiltInAgent)
    batch = batch_env(game, 1, seed=0)  # whose game always has a decision to make
    batch.reset()
    agent.compile(LoneDecision(batch.state(0).view()))
    agent.reply_driver(game)


def _selfplay(game: Game) -> None:
    config = TrainConfig.for_game(game, algorithm="selfplay")
    kernels.compile_for(config.hidden, config.row_hidden)


def _afterstates(game: Game) -> None:
    encoder = game.encoder(TrainConfig.for_game(game, algorithm="td").encoder)
    shapes = {"layers.0.weight": (1, encoder.size), "layers.0.bias": (1,), "scales": (2,)}
    outputs = 2 * game.players + 1
    shapes |= {"layers.1.weight": (outputs, 1), "layers.1.bias": (outputs,)}
    shapes |= {"direct.weight": (outputs, encoder.size)}
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    network = ValueNetwork(weights, encoder.size, [game.players])
    for simulations in (0, 1):
        _agent(game, agent_for(network, str(encoder.name), 0, simulations))


def _kernels(game: Game, encoding: str, gpu: str) -> None:
    batch = batch_env(game, 1, seed=0, encoder=encoding, compact=True, device=gpu)
    batch.reset()
    batch.step(batch.sample_actions())
    game.playouts(1, seed=0, device=gpu)
