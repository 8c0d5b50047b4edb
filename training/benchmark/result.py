"""What `benchmark` returns."""

from rich.console import RenderableType

from meeplezoo.training.benchmark import suite, text
from meeplezoo.training.benchmark.tables import Tables
from meeplezoo.training.reporting.display import plain_text


class BenchmarkResult:
    """The scores of a benchmark. Printing it gives them as a table.

    Get one from `benchmark` or `load_benchmark`. `scores`, `shares`, `improvements` and `responses`
    are lists of dicts, ready for `pandas.DataFrame`. docs/benchmark.md lists their keys.

    Attributes:
        suite: The suite's version and size, in words.
        partial: Whether any agent has not played every task.
        scores: For each agent, best first, and each task: its score, with a 95% interval. The task
            "all" is the aggregate.
        shares: For each agent, task and opponent: the share of wins.
        improvements: For each two agents: the probability that the first outscores the second.
        responses: For each policy that `exploit` tested: what the best response won.
        games_reused: How many games this call took from its folder, in place of playing them.

    Example:
        >>> import meeplezoo as mz
        >>> result = mz.benchmark(["random", "heuristic"], games="hununga")
        >>> result.scores[0]["name"], result.improvements[0]["probability"]
        ('heuristic', 1.0)
    """

    def __init__(self, tables: Tables, reused: int = 0) -> None:
        self._tables, self.suite = tables, suite.title(tables.size)
        self.scores, self.shares = tables.scores, tables.shares
        self.improvements, self.responses = tables.improvements, tables.responses
        self.partial, self.games_reused = tables.partial, reused

    def markdown(self) -> str:
        """The scores as a Markdown table, with their notes."""
        return text.markdown(self._tables)

    def latex(self) -> str:
        """The scores as LaTeX tables, which need the packages booktabs and graphicx."""
        return text.latex(self._tables)

    def __rich__(self) -> RenderableType:
        return text.for_terminal(self._tables, self.games_reused)

    def __str__(self) -> str:
        return plain_text(self)

    def __repr__(self) -> str:
        return f"<BenchmarkResult: {len(self._tables.names)} agents on {self.suite}>"
