"""Shows positions and games: as SVG, as pixels, in a window, and as replays."""
