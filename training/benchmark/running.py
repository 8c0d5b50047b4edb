"""Runs a benchmark: checks every policy, has the missing games played, and writes the results."""

import contextlib
import dataclasses
import functools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

import numpy as np

from meeplezoo.envs.kit.errors import MissingExtraError, check_choice, quoted
from meeplezoo.envs.rendering.names import printable
from meeplezoo.envs.storage import folders
from meeplezoo.envs.storage.files import read_json, write_json
from meeplezoo.training.benchmark import suite
from meeplezoo.training.benchmark.folder import Folder, claimed, write_all
from meeplezoo.training.benchmark.opponents import OPPONENTS, load_opponents
from meeplezoo.training.benchmark.policies import (
    Agents,
    Policy,
    by_name,
    check_seeds,
    load_policies,
    policy_key,
    without_repeats,
)
from meeplezoo.training.benchmark.result import BenchmarkResult
from meeplezoo.training.benchmark.runs import FORMAT, Match, Run, read_runs
from meeplezoo.training.benchmark.tables import Tables
from meeplezoo.training.reporting.display import progress_meter
from meeplezoo.training.reporting.shares import shares_of_win
from meeplezoo.training.responses import best_response
from meeplezoo.training.tournaments.entrants import check_name, new_entrant
from meeplezoo.training.tournaments.matches import Batch, Job
from meeplezoo.training.tournaments.results.played import NOBODY, Played
from meeplezoo.training.tournaments.schedule import Schedule
from meeplezoo.training.tournaments.workers.playing import Workers, check_seconds, quiet_seconds
from meeplezoo.training.tournaments.workers.ray_cluster import ray_connection

_Path = str | os.PathLike[str]
Paths = Mapping[str, _Path] | Iterable[_Path] | _Path

_PACKAGES: Final = ("meeplezoo", "numpy", "numba")
_EXPLOIT_FILE: Final = "exploit.json"
_RESPONSE_GAMES: Final = {"quick": 1000, "full": 4000}


def benchmark(
    agents: Agents = (),
    *,
    games: Iterable[str] | str | None = None,
    size: str | None = None,
    out: str | os.PathLike[str] | None = None,
    include: Paths = (),
    exploit: float | None = None,
    on_illegal: str = "forfeit",
    move_timeout: float | None = None,
    workers: int | None = None,
    backend: str = "local",
    progress: bool | None = None,
) -> BenchmarkResult:
    """Score agents on the standard suite, on which `random` scores 0 and a reference agent 100.

    Args:
        agents: A list of what `load_agent` takes, or a dict that names each. In a dict, a list
            stands for the policies of several training seeds, and so does a path with `*`. In a
            path or an option, `{game}` stands for the game's name.
        games: Play only the tasks of these games. The result is then marked as partial.
        size: "quick", or "full" for ten times the games. By default it is that of `include`, or
            else "quick".
        out: A folder that keeps the games as they come, and then the results. After a kill, the
            same call goes on from it. It is refused if an agent has changed.
        include: The folders or JSON files of earlier benchmarks, whose results join this one's.
            In a dict, each key is put in front of the names in that result.
        exploit: Also train a best response to each policy in each task for two players, for this
            many seconds. It needs the extra `train`.
        on_illegal: "forfeit" or "raise", as for `tournament`.
        move_timeout: The seconds that a move may take.
        workers: How many processes play at once. The result does not depend on it.
        backend: "local", or "ray" for a Ray cluster.
        progress: Whether to show progress. By default it appears after a few seconds.

    Example:
        >>> import meeplezoo as mz
        >>> result = mz.benchmark({"mine": "heuristic"}, games=["hununga"])
        >>> [(row["task"], row["partial"]) for row in result.scores]
        [('all', True), ('hununga-2', False)]
    """
    allows_forfeits = check_choice("on_illegal", on_illegal, ("forfeit", "raise")) == "forfeit"
    players, tasks, named = Workers(workers, backend), suite.tasks_of(games), by_name(agents)
    move_timeout = check_seconds("move_timeout", move_timeout)
    exploit = check_seconds("exploit", exploit)
    wait = quiet_seconds(progress)
    size, results = _read_all(include, size)
    results = [[run for run in runs if suite.TASKS[run.task] in tasks] for runs in results]
    included = [run for runs in results for run in runs]
    if not named and not included:
        raise ValueError("a benchmark needs an agent to score, or a result to include")
    if exploit:
        _check_training()
    policies = [one for n in named for task in tasks for one in load_policies(n, named[n], task)]
    check_seeds(without_repeats([policies, *results]))
    setup = {"format": FORMAT, "suite": suite.VERSION, "size": size, "move_timeout": move_timeout}
    for key, some in (("policies", policies), ("included", included)):
        setup[key] = [[one.name, one.task, one.agent, one.checksum] for one in some]
    setup["identities"] = [policy.identity for policy in policies]
    job_of = functools.partial(_job, allows_forfeits=allows_forfeits, move_timeout=move_timeout)
    with claimed(out, setup) as path, contextlib.ExitStack() as stack:
        if backend == "ray" and policies:  # or a cluster would be started for each policy
            stack.enter_context(ray_connection(players.count))
        folder = Folder(path, size, job_of, players)
        reused = folder.take_over(setup, policies, wait)
        runs = list(_play(policies, folder, wait))
        without_repeats([runs, *results])  # now, since it may refuse
        if exploit := exploit or _last_exploit(path):
            write_json(path / _EXPLOIT_FILE, exploit)
            runs = list(_with_responses(runs, policies, exploit, folder, wait))
        tables = Tables(size, _joined([runs, *results]))
        if out is not None:
            write_all(path, tables)
    return BenchmarkResult(tables, reused)


def load_benchmark(*paths: str | os.PathLike[str]) -> BenchmarkResult:
    """Open the results of one or more finished benchmarks, as one.

    Args:
        *paths: Their folders, or their files results.json. All must be of one suite and size.

    Example:
        >>> import meeplezoo as mz
        >>> played = mz.benchmark("random", games="hununga", out="scored")
        >>> mz.training.load_benchmark("scored").scores == played.scores
        True
    """
    return benchmark(include=paths)


def _read_all(paths: Paths, size: str | None) -> tuple[str, list[list[Run]]]:
    if size is not None:
        check_choice("size", size, suite.SIZES)
    results: list[list[Run]] = []
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    labelled = paths.items() if isinstance(paths, Mapping) else [("", one) for one in listed]
    for label, path in labelled:
        theirs, more = read_runs(Path(path).expanduser())
        if theirs != (size := size or theirs):
            raise ValueError(
                f"results of different suites cannot be combined: {quoted(os.fspath(path))} is of "
                f"the size {theirs!r}, not {size!r}"
            )
        prefix = f"{label}: " * bool(label)
        results.append([dataclasses.replace(r, name=check_name(prefix + r.name)) for r in more])
    return size or "quick", results


def _joined(results: Sequence[Sequence[Run]]) -> list[Run]:
    """A policy counts once, with a best response if any of its runs has one."""
    responses = {
        policy_key(r): r.response for runs in reversed(results) for r in runs if r.response
    }
    return [
        dataclasses.replace(run, response=run.response or responses.get(policy_key(run)))
        for run in without_repeats(results)
    ]


def _last_exploit(folder: Path) -> float | None:
    """So that a call without `exploit` does not drop the folder's best responses."""
    path = folder / _EXPLOIT_FILE
    return check_seconds("exploit", read_json("the budget", path, 100)) if path.exists() else None


def _check_training() -> None:
    try:
        import meeplezoo.training.selfplay  # noqa: F401
    except ImportError as error:
        raise MissingExtraError.naming("train", "exploit", error) from None


def _job(policy: Policy, allows_forfeits: bool, move_timeout: float | None) -> Job:
    task = suite.TASKS[policy.task]
    entrant = policy.entrant()
    ladder = (new_entrant(*named, task.game, 0) for named in load_opponents(task.game).items())
    untimed = (dataclasses.replace(one, is_timed=False) for one in ladder)
    return Job(task.game, [entrant, *untimed], task.seed, allows_forfeits, move_timeout)


def _play(policies: Sequence[Policy], folder: Folder, wait: float) -> Iterator[Run]:
    each = suite.SIZES[folder.size] * len(OPPONENTS)
    with progress_meter(each * len(policies), "games", wait) as report:
        for index, policy in enumerate(policies):
            job, archive = folder.job_of(policy), folder.archive_of(index, policy)
            archive.prepare()
            schedules = suite.TASKS[policy.task].batches(folder.size)
            missing = [Batch(*one) for one in schedules.items() if one[0] not in archive]
            with contextlib.closing(folder.workers.play(job, missing, len(missing))) as results:
                for done, (number, data) in enumerate(results, len(schedules) - len(missing) + 1):
                    archive.put(number, data)
                    remark = f"{printable(policy.name)}, {policy.task}"
                    report(index * each + done * suite.BATCH_SIZE, remark)
            played = [archive.get(number, suite.BATCH_SIZE) for number in schedules]
            yield _run_of(policy, list(schedules.values()), played, job.move_timeout)


def _run_of(
    policy: Policy,
    schedules: Sequence[Schedule],
    played: Sequence[Played],
    move_timeout: float | None,
) -> Run:
    seating = np.concatenate([schedule.seating for schedule in schedules])
    returns, truncated, forfeit_seats, causes = (
        np.concatenate([batch.columns[name] for batch in played])
        for name in ("returns", "truncated", "forfeit_seat", "forfeit_cause")
    )
    winners, forfeited = shares_of_win(returns, truncated) > 0, forfeit_seats != NOBODY
    digits = winners[seating == 0] * winners.sum(axis=1)
    matches = {}
    for number, name in enumerate(OPPONENTS, 1):
        games = seating.max(axis=1) == number
        matches[name] = Match(
            wins="".join(map(str, digits[games])),
            forfeits=int(forfeited[games].sum()),
            truncated=int(truncated[games].sum()),
        )
    return Run(
        name=policy.name,
        task=policy.task,
        agent=policy.agent,
        checksum=policy.checksum,
        versions=folders.versions(_PACKAGES),
        move_timeout=move_timeout,
        matches=matches,
        first_forfeit=next(iter(causes[forfeited]), None),
        code=policy.code,
    )


def _with_responses(
    runs: Sequence[Run], policies: Sequence[Policy], seconds: float, folder: Folder, wait: float
) -> Iterator[Run]:
    games = [suite.TASKS[run.task].game for run in runs]
    total, done = sum(game.players == 2 for game in games), 0
    with progress_meter(total, "best responses", 0 if wait < math.inf else wait) as report:
        for index, (run, policy, game) in enumerate(zip(runs, policies, games, strict=True)):
            if game.players == 2:
                report(done, f"{printable(run.name)}, {run.task}")
                out = folder.path / "responses" / f"{index}-{run.task}-{seconds:g}s"
                folder.check_still_as_scored(index, policy)
                response = best_response(
                    game, policy.spec, seconds, _RESPONSE_GAMES[folder.size], out
                )
                run, done = dataclasses.replace(run, response=response), done + 1
            yield run
        report(done, "")
