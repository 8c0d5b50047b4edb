"""Reads and writes files and folders, so that a crash never leaves half of one."""
