"""What a benchmark takes as the truth."""

import pytest

from helpers import ROOT, run_python


@pytest.mark.long
def test_perfect_pig_gives_the_first_player_neller_and_pressers_figure():
    code = "import perfect_pig; print(perfect_pig.solve(100)[0][0, 0, 0])"
    chance = float(run_python("-c", code, cwd=ROOT / "benchmarks").stdout)
    assert chance == pytest.approx(0.5306, abs=5e-5)
