"""Agents for Bluff, good and bad, in a module that worker processes can import."""

import asyncio
import ctypes
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

import meeplezoo as mz

import toys  # noqa: F401


def holds_four(view):
    return bool(view.observation()[4])


class Caller:
    """Calls its card rightly, or wrongly."""

    def __init__(self, right):
        self.right, self.resets = right, 0

    def reset(self, seed):
        self.resets += 1

    def act(self, view):
        return int(view.observation()[3:5].any() == self.right)


class Misfit:
    """Calls rightly, but with a 4 in hand it commits its fault."""

    def __init__(self, game=None, seed=None, fault="error"):
        self.fault = fault

    def act(self, view):
        if not holds_four(view):
            print("thinking")  # which must not disturb a worker
            return Caller(True).act(view)
        if self.fault == "exit":
            os._exit(3)
        if self.fault == "segfault":
            ctypes.string_at(0)
        if self.fault == "hang":
            time.sleep(1000)
        if self.fault == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "cancelled":
            raise asyncio.CancelledError
        if self.fault == "quit":
            raise SystemExit(0)
        return 2 if self.fault == "illegal" else {}["=1+1 <b>"]


class BatchedMisfit(Misfit):
    def act_batch(self, views):
        return [self.act(view) for view in views]


class Broken:
    def act(self, view):
        raise RuntimeError("broken")


def leave(*_):
    sys.exit(7)


class Interrupted(Caller):
    """Once, if its fuse exists, its process gets a signal in mid-move, which it may handle."""

    def __init__(self, game, seed, fuse, by="SIGTERM", handles=False):
        super().__init__(True)
        self.fuse, self.by, self.handles, self.left = Path(fuse), by, handles, 5

    def act(self, view):
        self.left -= 1
        if self.left < 0 and self.fuse.exists():
            self.fuse.unlink()
            if self.handles:
                signal.signal(signal.Signals[self.by], leave)
            signal.raise_signal(signal.Signals[self.by])
        return super().act(view)


class Dicer:
    """Seeded by its factory, with no `reset`."""

    def __init__(self, game, seed):
        self.generator = np.random.default_rng(seed)

    def act(self, view):
        return self.generator.integers(2)


def seeded_network(game, seed):
    weights = np.random.default_rng(seed).normal(size=(6, 3))
    return mz.policy_agent(lambda observations, masks: 5 * observations @ weights)


class Saboteur(Caller):
    """Once, if its fuse exists, it kills its own worker or the process that started that."""

    def __init__(self, game, seed, fuse, victim="worker", after=10):
        super().__init__(True)
        self.fuse, self.victim, self.left = Path(fuse), victim, after

    def act(self, view):
        self.left -= 1
        if self.left < 0:
            try:
                self.fuse.unlink()
            except FileNotFoundError:
                return super().act(view)
            os.kill(os.getpid() if self.victim == "worker" else os.getppid(), signal.SIGKILL)
            time.sleep(1000)
        return super().act(view)


def always_low(game, seed):
    return mz.policy_agent(lambda observations, masks: np.zeros(masks.shape), greedy=True)


def first_move(messages):
    """In place of a language model."""
    return messages[1]["content"].rpartition("Legal moves: ")[2].split("; ")[0]
