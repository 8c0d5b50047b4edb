"""What one of our agents thinks of a decision."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from meeplezoo.envs.kit.layout import Array


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a built-in agent thinks of a decision, as `agent.analyze(view)` gives it.

    From `analyze_batch`, each array has one more axis in front, with a row for each view. Indexing
    or iterating over that result gives each view's own analysis.

    Attributes:
        probabilities: float64, shaped (num_actions,): the agent's policy, with 0 for each illegal
            action. A search plays the most probable action, and any other agent draws from them.
        values: float64, shaped (players,): each seat's expected return, by seat number. It is None
            unless the agent searches or has a network with values.
        action_values: float64, shaped (num_actions,): the mover's expected return after each
            action, or NaN if the search did not try it. It is None without a search.
        visits: int64, shaped (num_actions,): how many simulations began with each action. It is
            None without a search.

    Example:
        >>> import meeplezoo as mz
        >>> view = mz.load_game("hununga").new_state(seed=0).view()
        >>> analysis = mz.load_agent("mcts:simulations=50", view.game, seed=0).analyze(view)
        >>> int(analysis.probabilities.argmax()) in view.legal_actions(), analysis.values.shape
        (True, (2,))
    """

    probabilities: Array
    values: Array | None = None
    action_values: Array | None = None
    visits: Array | None = None

    def __len__(self) -> int:
        if self.probabilities.ndim == 1:
            raise TypeError("this is the analysis of one view, and so has no rows")
        return len(self.probabilities)

    def __bool__(self) -> bool:
        return bool(self.probabilities.size)

    def __getitem__(self, index: Any) -> "Analysis":
        len(self)  # which refuses the analysis of one view
        rows = {name: array[index] for name, array in vars(self).items() if array is not None}
        return dataclasses.replace(self, **rows)
