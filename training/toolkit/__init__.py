"""What an algorithm of your own is written on. It needs the extra `train`.

An algorithm is a function of a `Run`, which `train` takes as `algorithm`. Our own loops, "selfplay"
and "td", use nothing else.
"""

from meeplezoo.envs.kit.errors import MissingExtraError

try:
    from meeplezoo.training.network.decisions import Decisions
    from meeplezoo.training.network.outputs import ActionDistribution, Outputs
    from meeplezoo.training.network.values import Estimates, Positions
    from meeplezoo.training.toolkit.games import Games
    from meeplezoo.training.toolkit.optimizer import Soap
    from meeplezoo.training.toolkit.plans import Plans
    from meeplezoo.training.toolkit.returns import Returns, Step
    from meeplezoo.training.toolkit.run import Run
except ImportError as error:
    raise MissingExtraError.naming("train", "the toolkit", error) from None

__all__ = [
    "ActionDistribution",
    "Decisions",
    "Estimates",
    "Games",
    "Outputs",
    "Plans",
    "Positions",
    "Returns",
    "Run",
    "Soap",
    "Step",
]
