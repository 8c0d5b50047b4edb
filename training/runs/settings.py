"""What a training run can be told: as keywords, as flags of the command line, or in a TOML file."""

import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Final

from annotated_types import Interval, Len

from meeplezoo.agents.loading import AgentSpec
from meeplezoo.envs.compiler.slot import REWARDS
from meeplezoo.envs.core.agent import check_agent
from meeplezoo.envs.core.encoders import CompiledEncoder, check_encoder
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import check_choice
from meeplezoo.training.runs.validation import CheckedBy, validate

SELF: Final = "self"
PAST: Final = "past"


def _agent(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else check_agent(value)


def _encoder(value: Any) -> Any:
    if isinstance(value, CompiledEncoder):
        return value.name
    return value if isinstance(value, str) else check_encoder(value)


def _reward(value: Any) -> str:
    return check_choice("reward", value, REWARDS)


# Text at the end of an annotation is what a refusal says was expected.
_Agent = Annotated[AgentSpec, CheckedBy(_agent), "an agent or its name"]
_Encoder = Annotated[
    str | Encoder,
    CheckedBy(_encoder),
    "a name, or an object with a gymnasium Box as its `space` and a call from view to array",
]
_Fraction = Annotated[float, Interval(ge=0, le=1)]
_Widths = Annotated[Sequence[Annotated[int, Interval(ge=1, le=4096)]], Len(1, 16)]


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The settings of a training run, to pass to `train` as `config`.

    Each field is also a keyword of `train`, a key of its TOML file and a flag of `meeplezoo train`.
    `for_game` starts from the defaults that are tuned for one game. Where a list is expected, one
    value counts as a list of one. A value out of its range is a ValueError.

    Args:
        steps: The learner's decisions in the whole run, rounded up to whole rollouts.
        seed: The same seed gives the same policy on one machine.
        opponent: Who holds the other seats. Each entry gets an equal share of the games. 'self' is
            the policy as it is now, 'past' is one of its snapshots, and anything else is an agent.
            One agent alone trains a best response to it.
        player_counts: Share the games among these numbers of players. A number may repeat.
        snapshots: How many snapshots are taken for 'past', evenly over the run.
        league_size: How many of the latest snapshots are kept.
        reward: 'outcome' rewards the result of the game, and 'score' each change in the scores.
        score_bonus: This fraction of the 'score' reward is added to the reward.
        teacher: The agent to imitate first.
        imitation_steps: For this many of the steps, learn the teacher's choices in place of PPO.
        encoder: What the network sees: the name of an encoding, or your own encoder.
        policy: 'rows' is our network. Or give sb3-contrib's 'MlpPolicy', or a subclass of its
            MaskableActorCriticPolicy, as the class or as MODULE:CLASS.
        policy_kwargs: Keywords for a policy other than 'rows'.
        hidden: The widths of the trunk's layers.
        row_hidden: The widths of the layers that score an action from its row.
        num_envs: How many games are played at once.
        rollout_steps: The learner's decisions in each game between two updates.
        batch_size: The decisions in each step of the optimiser.
        epochs: The passes over each rollout.
        learning_rate: The rate at the start. It falls in a straight line to a tenth of that.
        gamma: The discount for each of the learner's decisions.
        gae_lambda: The lambda of the advantage estimate. Lower trusts the value function more.
        clip_range: How far an update may move a probability, as a fraction of it.
        entropy_bonus: The weight of the entropy in the loss, which keeps the policy exploring.
        evaluations: How often the policy is evaluated, evenly over the run. With 0, the last policy
            counts as the best.
        evaluate_against: Fixed opponents. The best policy has the highest mean share of wins
            against them. By default they are 'random' and any 'heuristic', or else the opponent of
            a best response.
        evaluation_games: The games of an evaluation, for each opponent and number of players.
        checkpoint_seconds: The time between checkpoints, which is the most work that a kill loses.
        device: Where torch runs: 'cpu', 'cuda', 'auto' and so on.
        threads: How many threads torch uses. The policy depends on their number.

    Example:
        >>> import meeplezoo as mz
        >>> config = mz.training.TrainConfig.for_game("hununga", steps=2e6, opponent="heuristic")
        >>> config.steps, config.opponent, config.hidden
        (2000000, ('heuristic',), (64, 64))
    """

    steps: Annotated[int, Interval(ge=1, le=10**12)] = 1_000_000
    seed: Annotated[int, Interval(ge=0)] = 0

    # Whom it plays, and for what
    opponent: Annotated[Sequence[_Agent], Len(1, 32)] = (SELF, PAST)
    player_counts: Annotated[Sequence[Annotated[int, Interval(ge=2, le=30)]], Len(0, 32)] = ()
    snapshots: Annotated[int, Interval(ge=1, le=10_000)] = 20
    league_size: Annotated[int, Interval(ge=1, le=100)] = 8
    reward: Annotated[str, CheckedBy(_reward), " or ".join(map(repr, REWARDS))] = "outcome"
    score_bonus: _Fraction = 0.0
    teacher: _Agent = "heuristic"
    imitation_steps: Annotated[int, Interval(ge=0, le=10**12)] = 0

    # The network
    encoder: _Encoder = "flat"
    policy: Annotated[str | type, "a policy's class or its name"] = "rows"
    policy_kwargs: Annotated[Mapping[str, Any], "a mapping of names to values"] = dataclasses.field(
        default_factory=dict
    )
    hidden: _Widths = (128, 128)
    row_hidden: _Widths = (32,)

    # PPO
    num_envs: Annotated[int, Interval(ge=1, le=100_000)] = 256
    rollout_steps: Annotated[int, Interval(ge=1, le=100_000)] = 16
    batch_size: Annotated[int, Interval(ge=2, le=10**7)] = 512
    epochs: Annotated[int, Interval(ge=1, le=100)] = 2
    learning_rate: _Fraction = 2e-3
    gamma: _Fraction = 0.99
    gae_lambda: _Fraction = 0.9
    clip_range: _Fraction = 0.2
    entropy_bonus: _Fraction = 0.003

    # Keeping track
    evaluations: Annotated[int, Interval(ge=0, le=10_000)] = 10
    evaluate_against: Annotated[Sequence[_Agent], Len(0, 8)] = ()
    evaluation_games: Annotated[int, Interval(ge=1, le=100_000)] = 200
    checkpoint_seconds: Annotated[int, Interval(ge=0, le=86_400)] = 30
    device: Annotated[str, "a name"] = "cpu"
    threads: Annotated[int, Interval(ge=1, le=256)] = 1

    def __post_init__(self) -> None:
        for name, field in SETTINGS.items():
            object.__setattr__(self, name, validate(name, field.type, getattr(self, name)))
        if rollout_size(self) < 2 or rollout_size(self) % self.batch_size == 1:
            raise ValueError(
                f"num_envs * rollout_steps = {rollout_size(self)} leaves a batch of one decision, "
                "whose advantage cannot be normalised"
            )
        matchups = len(self.opponent) * max(len(self.player_counts), 1)
        if self.num_envs < matchups:
            raise ValueError(
                f"num_envs must be at least {matchups}, a game for each opponent and player count"
            )
        if self.policy == "rows" and self.policy_kwargs:
            raise ValueError("policy_kwargs is for your own policy; ours takes hidden, row_hidden")

    @classmethod
    def for_game(cls, game: str | Game, **changes: Any) -> "TrainConfig":
        """The defaults that are tuned for `game`, with `changes` to any of the fields."""
        for name in changes:
            check_choice("setting", name, SETTINGS)
        return cls(**{**GAME_DEFAULTS.get(load_game(game).name, {}), **changes})


def rollout_size(config: TrainConfig) -> int:
    return config.num_envs * config.rollout_steps


def total_steps(config: TrainConfig) -> int:
    return math.ceil(config.steps / rollout_size(config)) * rollout_size(config)


SETTINGS: Final = {field.name: field for field in dataclasses.fields(TrainConfig)}

# In long games the outcome is too rare a reward, so these also learn from the scores. Where an
# opponent makes many moves in a row, more games at once keep its batches large.
GAME_DEFAULTS: Final[Mapping[str, Mapping[str, Any]]] = {
    "covenstead": {
        "encoder": "tactical",
        "hidden": (96, 48),
        "row_hidden": (48,),
        "score_bonus": 0.04,
        "num_envs": 128,
        "rollout_steps": 72,  # games begin together, and this is all of one
        "batch_size": 1024,
        "learning_rate": 3e-3,
        "gamma": 0.98,
        "gae_lambda": 0.6,
    },
    "hununga": {"encoder": "tactical", "hidden": (64, 64)},
    "viginti": {
        "encoder": "tactical",
        "hidden": (64, 32),
        "row_hidden": (48,),
        "score_bonus": 0.3,
        "num_envs": 1024,
        "batch_size": 1024,
        "gamma": 0.98,
        "gae_lambda": 0.85,
    },
    "wiraqocha": {
        "encoder": "tactical",
        "hidden": (128, 64),
        "row_hidden": (48,),
        "score_bonus": 0.01,
        "num_envs": 1024,
        "batch_size": 1024,
        "learning_rate": 1e-3,
        "gamma": 0.997,
        "gae_lambda": 0.93,
    },
}
