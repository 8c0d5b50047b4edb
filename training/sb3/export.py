"""An SB3 model's weights, in the forms that play without the model."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecTransposeImage, is_vecenv_wrapped

from meeplezoo.agents.networks.network import Network
from meeplezoo.agents.networks.policy import Policy
from meeplezoo.agents.networks.sb3 import Sb3Logits, build_policy
from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.runs.checkpoints import Snapshot
from meeplezoo.training.sb3.policy import RowPolicy


def exported_weights(model: Any, snapshot: Snapshot) -> dict[str, Array]:
    """All of a `RowPolicy` that playing needs, under the names that `Network` reads."""
    weights = {
        name: values.numpy().astype(np.float32 if values.is_floating_point() else np.int32)
        for name, values in snapshot.items()
        if not name.startswith("value.")
    }
    if is_vecenv_wrapped(model.env, VecTransposeImage):
        # SB3 trained it on pictures with their channels first. The encoder gives them last.
        first = weights["trunk.0.weight"]
        pictures = first.reshape(len(first), *model.observation_space.shape)
        weights["trunk.0.weight"] = np.moveaxis(pictures, 1, -1).reshape(first.shape)
    return weights


def frozen(model: Any, snapshot: Snapshot) -> Policy:
    """What the model would play with these weights. Ours runs in NumPy, which has less overhead."""
    policy = model.policy
    if isinstance(policy, RowPolicy):
        sizes = int(np.prod(policy.observation_space.shape or ())), policy.action_count
        return Network(exported_weights(model, snapshot), *sizes)
    return Sb3Logits(build_policy(vars(model), snapshot).to(policy.device))
