"""The commands of the command line, a file for each that has more than a few lines."""
