"""The algorithm "td". It is all in loop.py, and is started as a user's algorithm is."""

import functools

from meeplezoo.training.td import loop
from meeplezoo.training.toolkit.trainer import train_by

train_by_td = functools.partial(train_by, loop.learn)
