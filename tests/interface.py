"""The public interface, as found in the package: each name, and how it is called."""

import dataclasses
import functools
import importlib
import inspect
import re
import typing

import meeplezoo as mz
from meeplezoo import cli

from helpers import ROOT

MODULES = [
    "",
    ".envs",
    ".envs.kit",
    ".envs.kit.drawing",
    ".envs.kit.lean",
    ".envs.testing",
    ".agents",
    ".openspiel",
    ".training",
    ".training.toolkit",
    ".training.vec_env",
]
PAGES = ("reference.md", "kit.md", "algorithms.md")
# Users get these from factories, so how they are constructed is no promise.
MADE_BY_US = {"AecEnv", "BatchEnv", "BatchStep", "Game", "GameBatch", "GymEnv", "State", "View"}
MADE_BY_US |= {"TournamentResult", "Agent", "Encoder", "BaseConfig", "BasePosition"}
MADE_BY_US |= {"Analysis", "CompactObservation", "BenchmarkResult", "ParallelEnv", "TextEnv"}
MADE_BY_US |= {"VectorEnv", "Dataset", "Comparison"}
MADE_BY_US |= {"ActionDistribution", "Decisions", "Games", "Outputs", "Returns", "Run", "Step"}
MADE_BY_US |= {"Estimates", "Plans", "Positions"}


def parameters(function):
    """As in a `def`, but without annotations."""
    signature = inspect.signature(function)
    plain = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    written = re.sub(r"<class '[\w.]*?(\w+)'>", r"\1", str(inspect.Signature(plain)))
    return re.sub(r"<(factory|function .*?)>", "...", written).replace("'", '"')


def _call(value):
    is_exception = isinstance(value, type) and issubclass(value, BaseException)
    is_called = callable(value) and not is_exception and not typing.get_origin(value)
    return parameters(value) if is_called else None


def _examples():
    """An object of each kind that users are handed."""
    from meeplezoo.training.vec_env import SelfPlayVecEnv

    game = mz.load_game("hununga")
    state, batch, vec_env = game.new_state(0), mz.batch_env(game, 1), SelfPlayVecEnv(game, 1)
    envs = [mz.aec_env(game), mz.gym_env(game), vec_env]
    for env in envs:
        env.reset()
    objects = [game, state, state.view(), game.batch([state]), batch, batch.reset(), *envs]
    objects += [mz.parallel_env(game), mz.text_env(game), mz.vector_env(game, 1)]
    for env in objects[-3:]:
        env.reset()
    objects += [mz.tournament(game, ["random"] * 2, games=2), mz.training.TrainConfig()]
    return {type(one).__name__: one for one in objects} | {
        "Encoder": game.encoder(),
        "Agent": mz.load_agent("ppo", game),
        "Analysis": mz.load_agent("random", game).analyze(state.view()),
        "Playouts": game.playouts(1),
        "Move": state.view().history()[0],
    }


@functools.cache
def listed_for(kind):
    """The names in the reference's paragraph about a class, or None if it has no such paragraph."""
    page = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in PAGES[::2])
    parts = re.split(r"^(?=An? `|- \*\*`|## )", page, flags=re.M)
    about = [part for part in parts if re.match(rf"An? `{kind}`|- .*\*\*`{kind}`", part)]
    return set(re.findall(r"`(\w+)[`(]", "".join(about))) or None


def is_public(kind, member):
    return not member.startswith("_") and member in (listed_for(kind) or [member])


def _members(kind, value):
    """Less what it has as a PettingZoo, Gymnasium or SB3 environment, or as a tuple."""
    standard = {"action_space", "metadata", "observation_space", "render_mode"}
    theirs = standard | {"num_envs", "reset_infos"} if hasattr(value, "render") else set()
    for base in type(value).__mro__:
        if not base.__module__.startswith("meeplezoo"):
            theirs |= {*dir(base), *inspect.get_annotations(base)}
    return [name for name in dir(value) if is_public(kind, name) and name not in theirs]


def python_names():
    """For each name its parameters, or None if it is not called."""
    found = {}
    for suffix in MODULES:
        module = importlib.import_module(f"meeplezoo{suffix}")
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = None if name in MADE_BY_US else _call(value)
    for kind, value in _examples().items():
        for name in _members(kind, value):
            member = getattr(value, name)
            found[f"{kind}.{name}"] = parameters(member) if inspect.ismethod(member) else None
    return found


def fields(name):
    """The fields of a public dataclass, which the reference lists one by one."""
    module, _, attribute = name.rpartition(".")
    value = getattr(importlib.import_module(module), attribute) if "meeplezoo" in module else None
    if dataclasses.is_dataclass(value) and attribute not in MADE_BY_US:
        return [field.name for field in dataclasses.fields(value)]
    return None


def command_flags():
    def flags(app):
        arguments = app.assemble_argument_collection(default_parameter=cli.app.default_parameter)
        names = [name for one in arguments for name in one.names]
        return sorted(name for name in names if name.startswith("-"))

    commands = {name: flags(cli.app[name]) for name in cli.app if not name.startswith("-")}
    return {"meeplezoo": sorted([*flags(cli.app.meta), *cli.app.version_flags]), **commands}


def game_options():
    ids = ["covenstead-v0", "hununga-v0", "viginti-v0", "wiraqocha-v0"]
    return {name: sorted(mz.load_game(name).options) for name in ids}
