"""What a training run can be told: as keywords, as flags of the command line, or in a TOML file."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

from meeplezoo.agents.loading import AgentSpec
from meeplezoo.envs.compiler.slot import REWARDS
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import check_choice
from meeplezoo.training.runs import checks
from meeplezoo.training.runs.checks import Check, fraction, list_of, whole

SELF: Final = "self"
PAST: Final = "past"


def _setting(default: Any, check: Check, about: str) -> Any:
    metadata = {"check": check, "about": about}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


_WIDTHS: Final = list_of(whole(1, 4096), 1, 16)
_STEPS: Final = 10**12


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Each field is a keyword of `train`. `for_game` starts from that game's tuned defaults."""

    steps: int = _setting(
        1_000_000, whole(1, _STEPS), "The learner's decisions, rounded up to whole rollouts."
    )
    seed: int = _setting(0, whole(0), "The same seed gives the same policy on one machine.")

    # Whom it plays, and for what
    opponent: Sequence[AgentSpec] = _setting(
        (SELF, PAST),
        list_of(checks.agent, 1, 32),
        "Who holds the other seats; each entry gets an equal share of the games. 'self' is the "
        "policy as it is now, 'past' one of its snapshots, and anything else an agent. One agent "
        "alone trains a best response to it.",
    )
    player_counts: Sequence[int] = _setting(
        (),
        list_of(whole(2, 30), 0, 32),
        "Share the games among these numbers of players; a number may repeat.",
    )
    snapshots: int = _setting(20, whole(1, 10_000), "Snapshots for 'past', evenly over the run.")
    league_size: int = _setting(8, whole(1, 100), "How many of the latest snapshots are kept.")
    reward: str = _setting(
        "outcome",
        checks.choice(REWARDS),
        "'outcome', or 'score', which rewards each change in the scores.",
    )
    score_bonus: float = _setting(0.0, fraction, "So much of 'score' is added to the reward.")
    teacher: AgentSpec = _setting("heuristic", checks.agent, "The agent to imitate first.")
    imitation_steps: int = _setting(
        0, whole(0, _STEPS), "For so many of the steps, learn the teacher's choices, not by PPO."
    )

    # The network
    encoder: str | Encoder = _setting("flat", checks.encoder, "What the network sees.")
    policy: str | type = _setting(
        "rows",
        checks.policy,
        "'rows' is our network. Or sb3-contrib's 'MlpPolicy', or a subclass of "
        "its MaskableActorCriticPolicy, as the class or as MODULE:CLASS.",
    )
    policy_kwargs: Mapping[str, Any] = _setting({}, checks.mapping, "Keywords for such a policy.")
    hidden: Sequence[int] = _setting((128, 128), _WIDTHS, "The widths of the trunk's layers.")
    row_hidden: Sequence[int] = _setting(
        (32,), _WIDTHS, "The widths of the layers that score an action from its row."
    )

    # PPO
    num_envs: int = _setting(256, whole(1, 100_000), "Games at once.")
    rollout_steps: int = _setting(16, whole(1, 100_000), "Decisions in each, between updates.")
    batch_size: int = _setting(512, whole(2, 10**7), "Decisions for each step of the optimiser.")
    epochs: int = _setting(2, whole(1, 100), "Passes over each rollout.")
    learning_rate: float = _setting(
        2e-3, fraction, "At the start. It falls in a straight line to a tenth of that."
    )
    gamma: float = _setting(0.99, fraction, "The discount for each of the learner's decisions.")
    gae_lambda: float = _setting(0.9, fraction, "Lower trusts the value function more.")
    clip_range: float = _setting(0.2, fraction, "How far an update may move a probability.")
    entropy_bonus: float = _setting(0.003, fraction, "Keeps the policy exploring.")

    # Keeping track
    evaluations: int = _setting(
        10, whole(0, 10_000), "Evenly over the run. With 0, the last policy counts as the best."
    )
    evaluate_against: Sequence[AgentSpec] = _setting(
        (),
        list_of(checks.agent, 0, 8),
        "Fixed opponents; the best policy has the highest mean share of wins against them. By "
        "default 'random' and any 'heuristic', or else the opponent of a best response.",
    )
    evaluation_games: int = _setting(
        200, whole(1, 100_000), "For each opponent and number of players."
    )
    checkpoint_seconds: int = _setting(30, whole(0, 86_400), "The most work that a kill loses.")
    device: str = _setting("cpu", checks.text, "For torch: 'cpu', 'cuda', 'auto' and so on.")
    threads: int = _setting(1, whole(1, 256), "For torch. The policy depends on their number.")

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            checked = field.metadata["check"](field.name, getattr(self, field.name))
            object.__setattr__(self, field.name, checked)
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
        """That game's own defaults, with these changes."""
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
