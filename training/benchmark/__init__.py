"""The standard benchmark: a frozen suite of tasks, and one score for any agent."""
