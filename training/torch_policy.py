"""Saved models name `RowPolicy` as a member of this module, so it must stay importable here."""

from meeplezoo.training.sb3.policy import RowPolicy

__all__ = ["RowPolicy"]
