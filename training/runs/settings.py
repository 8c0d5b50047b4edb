"""What a training run can be told: as keywords, as flags of the command line, or in a TOML file."""

import dataclasses
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Final

from annotated_types import Interval, Len

from meeplezoo.agents.loading import AgentSpec, users_function
from meeplezoo.envs.compiler.slot import REWARDS
from meeplezoo.envs.core.agent import check_agent
from meeplezoo.envs.core.encoders import CompiledEncoder, check_encoder
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.option_sets import MOST_OPTION_SETS
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import check_choice, quoted
from meeplezoo.training.runs.algorithms import (
    ALGORITHMS,
    OF_OUR_NETWORK,
    REQUIRED,
    Learn,
    NotGiven,
    check_applies,
    entry_for,
    keywords_of,
)
from meeplezoo.training.runs.validation import CheckedBy, fit_to, validate

SELF: Final = "self"
PAST: Final = "past"
MOST_STEPS: Final = 10**12


def _agent(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else check_agent(value)


def _encoder(value: Any) -> Any:
    if isinstance(value, CompiledEncoder):
        return value.name
    return value if isinstance(value, str) else check_encoder(value)


def _reward(value: Any) -> str:
    return check_choice("reward", value, REWARDS)


def _algorithm(value: Any) -> Any:
    return value if callable(value) else check_choice("algorithm", value, ALGORITHMS)


def _network(value: Any) -> Any:
    if not (value is None or callable(value)):
        raise ValueError
    return value


def _path(value: Any) -> str | None:
    if not isinstance(value, str | os.PathLike | None):
        raise ValueError
    return None if value is None else os.fspath(value)


# Text at the end of an annotation is what a refusal says was expected.
_Agent = Annotated[AgentSpec, CheckedBy(_agent), "an agent or its name"]
_Encoder = Annotated[
    str | Encoder,
    CheckedBy(_encoder),
    "a name, or an object with a gymnasium Box as its `space` and a call from view to array",
]
_Algorithm = Annotated[
    str | Learn,
    CheckedBy(_algorithm),
    ", ".join(map(repr, ALGORITHMS)) + ", a function, or MODULE:FUNCTION",
]
_Network = Annotated[
    Callable[..., Any] | str | None, CheckedBy(_network), "a torch module's class, or MODULE:CLASS"
]
_Keywords = Annotated[Mapping[str, Any], "a mapping of names to values"]
_Options = Annotated[Mapping[str, Any], "a mapping of the game's options to values"]
_OptionSets = Annotated[Sequence[_Options], Len(0, MOST_OPTION_SETS)]
_Fraction = Annotated[float, Interval(ge=0, le=1)]
_Widths = Annotated[Sequence[Annotated[int, Interval(ge=1, le=4096)]], Len(1, 16)]


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The settings of a training run, to pass to `train` as `config`.

    Each field is also a keyword of `train`, a key of its TOML file and a flag of `meeplezoo train`.
    `for_game` starts from the defaults that are tuned for one game. Where a list is expected, one
    value counts as a list of one. A value out of its range is a ValueError.

    Args:
        algorithm: 'ppo' is Stable-Baselines3's MaskablePPO, which learns from one seat of each
            game. 'selfplay' is our own loop, which learns from every seat and is faster. 'td'
            learns the values of the positions that moves lead to. Or give a function of your own,
            as itself or as MODULE:FUNCTION. It has the settings of 'selfplay', and gets a `Run`.
        algorithm_settings: The values for that function's other parameters. Each may also be given
            by its own name: as a keyword, as a key of the file, or with --set NAME=VALUE.
        steps: The learner's decisions in the whole run, rounded up to whole rollouts. If only
            `seconds` is given, there is no limit on them.
        seconds: A budget of wall time, without compiling and evaluating. 0 sets none. With `steps`
            as well, the run ends when either is used up.
        seed: The same seed gives the same policy on one machine.
        opponent: Who holds the other seats. Each entry gets an equal share of the games. 'self' is
            the policy as it is now, 'past' is one of its snapshots, and anything else is an agent.
            One agent alone trains a best response to it.
        player_counts: Share the games among these numbers of players. A number may repeat.
        option_sets: Up to 10,000 sets of the game's options. Each new game draws one, and each is
            played at each of `player_counts`.
        longest_game: For 'selfplay' and 'td': abandon games that near this many moves for each
            player, so that stalled ones do not fill the batch. 0 abandons none.
        snapshots: How many snapshots are taken for 'past', evenly over the run.
        league_size: How many of the latest snapshots are kept.
        reward: 'outcome' rewards the result of the game, and 'score' each change in the scores.
        score_bonus: This fraction of the 'score' reward is added to the reward.
        move_cost: What each step costs, so that no seat gains by stalling. With 'selfplay', every
            seat pays it.
        stall_cost: For 'td': what each step costs besides, once its game is past half of
            `longest_game`. It makes stalls dear without hurrying the other games.
        start_from: For 'selfplay' and 'td': a policy's file or a shipped agent, to start with its
            weights.
        teacher: For 'ppo': the agent to imitate first.
        imitation_steps: For 'ppo': learn the teacher's choices for this many of the steps.
        encoder: What the network sees: the name of an encoding, or your own encoder.
        network: For 'selfplay', which it implies: a torch module of your own, as its class or as
            MODULE:CLASS. It is made as `network(game, encoder)`, and its `forward(observations,
            masks)` gives logits, and a value for each seat from the viewer on.
        afterstates: The network values the positions that moves lead to, and plays by looking
            ahead. 'td' always has this. Your own algorithm may ask for it, and then has the
            settings of 'td'.
        policy: For 'ppo': 'rows' is our network. Or give sb3-contrib's 'MlpPolicy', or a subclass
            of its MaskableActorCriticPolicy, as the class or as MODULE:CLASS.
        policy_kwargs: For 'ppo': keywords for a policy other than 'rows'.
        hidden: The widths of the trunk's layers.
        row_hidden: The widths of the layers that score an action from its row.
        num_envs: How many games each process plays at once.
        rollout_steps: The learner's decisions in each game between two updates.
        batch_size: The decisions in each step of the optimiser. 'selfplay' rounds it to a multiple
            of `num_envs`.
        epochs: The passes over each rollout.
        learning_rate: The rate at the start. It falls in a straight line to a tenth of that, or
            with 'selfplay' to zero.
        gamma: The discount for each of the learner's decisions.
        gae_lambda: The lambda of the advantage estimate. Lower trusts the value function more.
        clip_range: How far an update may move a probability, as a fraction of it.
        entropy_bonus: The weight of the entropy in the loss, which keeps the policy exploring.
            With 'selfplay' it falls to zero as the learning rate does.
        value_weight: For 'selfplay': the weight of the values' error in the loss.
        magnet: For 'selfplay': how strongly the policy is drawn to a slow average of itself. In a
            game with bluffing, it would otherwise go round in circles.
        noise: For 'td': how freely it explores. A move that is worth this much less than another
            is played about a third as often. It falls to zero as the learning rate does.
        off_policy: For 'td': learn the values of the best moves, and not of those that were played.
            That allows more `noise`, but in long games it overrates the seat with more choices.
        evaluations: How often the policy is evaluated, evenly over the run. With 0, the last policy
            counts as the best.
        evaluate_against: Fixed opponents. The best policy has the highest mean share of wins
            against them, or with stakes the highest mean payoff. By default they are 'random' and
            any 'heuristic', or else the opponent of a best response.
        evaluation_option_sets: Sets of options that are evaluated and reported, but neither trained
            on nor used to choose the best policy.
        evaluation_games: The games of an evaluation, for each opponent and number of players.
        keep_policies: Keep the policy of every evaluation, as policies/STEP.npz.
        exploitability_games: A best response ends with this many games against its opponent, on
            fresh dice, and writes the result to exploitability.json.
        checkpoint_seconds: The time between checkpoints, which is the most work that a kill loses.
        device: Where torch runs: 'cpu', 'cuda', 'auto' and so on.
        threads: How many threads torch uses, and with 'selfplay' the games too. The policy depends
            on their number.

    Example:
        >>> import meeplezoo as mz
        >>> config = mz.training.TrainConfig.for_game("hununga", steps=2e6, opponent="heuristic")
        >>> config.steps, config.opponent, config.hidden
        (2000000, ('heuristic',), (64, 64))
    """

    algorithm: _Algorithm = "ppo"
    algorithm_settings: _Keywords = dataclasses.field(default_factory=dict)
    steps: Annotated[int, Interval(ge=1, le=MOST_STEPS)] = NotGiven(1_000_000)
    seconds: Annotated[float, Interval(ge=0, le=10**8)] = 0.0
    seed: Annotated[int, Interval(ge=0)] = 0

    # Whom it plays, and for what
    opponent: Annotated[Sequence[_Agent], Len(1, 32)] = (SELF, PAST)
    player_counts: Annotated[Sequence[Annotated[int, Interval(ge=2, le=30)]], Len(0, 32)] = ()
    option_sets: _OptionSets = ()
    longest_game: Annotated[int, Interval(ge=0, le=10**6)] = 0
    snapshots: Annotated[int, Interval(ge=1, le=10_000)] = 20
    league_size: Annotated[int, Interval(ge=1, le=100)] = 8
    reward: Annotated[str, CheckedBy(_reward), " or ".join(map(repr, REWARDS))] = "outcome"
    score_bonus: _Fraction = 0.0
    move_cost: _Fraction = 0.0
    stall_cost: _Fraction = 0.0
    start_from: Annotated[str | None, CheckedBy(_path), "a path or an agent's name"] = None
    teacher: _Agent = "heuristic"
    imitation_steps: Annotated[int, Interval(ge=0, le=10**12)] = 0

    # The network
    encoder: _Encoder = "flat"
    network: _Network = None
    afterstates: Annotated[bool, "true or false"] = False
    policy: Annotated[str | type, "a policy's class or its name"] = "rows"
    policy_kwargs: _Keywords = dataclasses.field(default_factory=dict)
    hidden: _Widths = (128, 128)
    row_hidden: _Widths = (32,)

    # Rollouts and updates
    num_envs: Annotated[int, Interval(ge=1, le=100_000)] = 256
    rollout_steps: Annotated[int, Interval(ge=1, le=100_000)] = 16
    batch_size: Annotated[int, Interval(ge=2, le=10**7)] = 512
    epochs: Annotated[int, Interval(ge=1, le=100)] = 2
    learning_rate: _Fraction = 2e-3
    gamma: _Fraction = 0.99
    gae_lambda: _Fraction = 0.9
    clip_range: _Fraction = 0.2
    entropy_bonus: _Fraction = 0.003
    value_weight: Annotated[float, Interval(ge=0, le=100)] = 5.0
    magnet: Annotated[float, Interval(ge=0, le=100)] = 0.0
    noise: Annotated[float, Interval(ge=0, le=100)] = 0.0
    off_policy: Annotated[bool, "true or false"] = False

    # Keeping track
    evaluations: Annotated[int, Interval(ge=0, le=10_000)] = 10
    evaluate_against: Annotated[Sequence[_Agent], Len(0, 8)] = ()
    evaluation_option_sets: _OptionSets = ()
    evaluation_games: Annotated[int, Interval(ge=1, le=100_000)] = 200
    keep_policies: Annotated[bool, "true or false"] = False
    exploitability_games: Annotated[int, Interval(ge=0, le=10**6)] = 0
    checkpoint_seconds: Annotated[int, Interval(ge=0, le=86_400)] = 30
    device: Annotated[str, "a name"] = "cpu"
    threads: Annotated[int, Interval(ge=1, le=256)] = 1

    def __post_init__(self) -> None:
        steps_given = not isinstance(self.steps, NotGiven)
        for name in SETTINGS:
            object.__setattr__(self, name, checked(name, getattr(self, name)))
        if self.seconds and not steps_given:
            object.__setattr__(self, "steps", MOST_STEPS)
        if self.algorithm == "td":
            object.__setattr__(self, "afterstates", True)
        for name, field in SETTINGS.items():
            if getattr(self, name) not in (field.default, {}):
                check_applies(name, self.algorithm, self.afterstates)
        if self.afterstates and not isinstance(self.encoder, str):
            raise ValueError("a look-ahead runs in compiled code, so encoder must name an encoding")
        entry_for(self.algorithm).check_rollout(self.num_envs, self.rollout_steps, self.batch_size)
        object.__setattr__(self, "algorithm_settings", self._whole_algorithm_settings())
        for name in OF_OUR_NETWORK if self.network is not None else ():
            if getattr(self, name) != SETTINGS[name].default:
                raise ValueError(f"{name} is for the built-in network, and the run has network=")
        for name in ("keep_policies", "evaluation_option_sets"):
            if getattr(self, name) and not self.evaluations:
                raise ValueError(f"{name} needs evaluations, and they are 0")
        if self.stall_cost and not self.longest_game:
            raise ValueError("stall_cost begins at half of longest_game, and that is 0")
        if self.policy == "rows" and self.policy_kwargs:
            raise ValueError("policy_kwargs is for your own policy; ours takes hidden, row_hidden")

    @classmethod
    def for_game(cls, game: str | Game, **changes: Any) -> "TrainConfig":
        """The defaults that are tuned for `game` and the algorithm, with any fields changed."""
        for name in changes:
            check_choice("setting", name, SETTINGS)
        has_network = changes.get("network") is not None
        changes = {"algorithm": "selfplay" if has_network else cls.algorithm} | changes
        algorithm, device = checked("algorithm", changes["algorithm"]), str(changes.get("device"))
        for name, parameter in keywords_of(algorithm).items():
            if name in SETTINGS and parameter.default is not REQUIRED:
                changes.setdefault(name, parameter.default)
        entry = entry_for(algorithm, checked("afterstates", changes.get("afterstates", False)))
        tuned = entry.tuned_defaults(load_game(game).definition, device, has_network)
        if "move_cost" in tuned and fixed_opponent(cls(**tuned | changes)) is not None:
            # A best response that pays for its moves rushes, and so understates what can be won.
            tuned["move_cost"] = 0.0
        return cls(**tuned | changes)

    def _whole_algorithm_settings(self) -> dict[str, Any]:
        defaults = own_settings_of(self.algorithm)
        if self.algorithm_settings and not defaults:
            name = next(iter(self.algorithm_settings))
            raise ValueError(f"the algorithm has no settings of its own, such as {quoted(name)}")
        for name in self.algorithm_settings:
            check_choice("setting of the algorithm", name, defaults)
        parameters, given = keywords_of(self.algorithm), self.algorithm_settings.items()
        settings = defaults | {name: fit_to(parameters[name], value) for name, value in given}
        if missing := [name for name, value in settings.items() if value is REQUIRED]:
            raise ValueError(f"the algorithm needs its setting {missing[0]}, which has no default")
        return settings


def checked(name: str, value: Any) -> Any:
    """A setting's value in its one form. What MODULE:NAME names is imported."""
    if name in ("algorithm", "network") and isinstance(value, str) and ":" in value:
        value = users_function(name, value)
    return validate(name, SETTINGS[name].type, value)


def own_settings_of(algorithm: str | Learn) -> dict[str, Any]:
    """With their defaults. A parameter that is named as a field of `TrainConfig` is that field."""
    return {
        name: one.default for name, one in keywords_of(algorithm).items() if name not in SETTINGS
    }


def fixed_opponent(config: TrainConfig) -> AgentSpec | None:
    """The agent to which the run is a best response, if it is one."""
    first, *others = config.opponent
    return None if others or first in (SELF, PAST) else first


def rollout_size(config: TrainConfig) -> int:
    return config.num_envs * config.rollout_steps


def total_steps(config: TrainConfig) -> int:
    return math.ceil(config.steps / rollout_size(config)) * rollout_size(config)


SETTINGS: Final = {field.name: field for field in dataclasses.fields(TrainConfig)}
