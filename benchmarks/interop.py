"""Runs each outside library's example in an environment of its own, since their pins conflict.

Each trainer must learn to beat random play at Hununga, and then train briefly with three players.
"""

import argparse
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
NEEDS = {
    "pytorch": ["torch"],
    "sb3": ["sb3-contrib"],
    "rllib": ["torch", "ray[rllib]"],
    "tianshou": ["tianshou"],
    "torchrl": ["torchrl"],
}
ADAPTERS = {
    "gymnasium_vector": [],
    "supersuit_vector": ["supersuit"],
    "openspiel_algorithms": ["--editable", f"{ROOT}[openspiel]", "torch", "dm-tree"],
    "language_model": [],
    "clone_heuristic": ["torch"],
    "minari_dataset": ["--editable", f"{ROOT}[minari]"],
}
AT_THREE = ("--game", "viginti", "--players", "3", "--steps", "2000")


def environment(name: str) -> Path:
    folder = ROOT / "build" / "interop" / name
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (folder / "pyvenv.cfg").exists():
        venv.create(folder, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "-c", ROOT / "constraints.txt", "-e", ROOT]
    subprocess.run([python, *install, *(NEEDS | ADAPTERS)[name]], check=True)
    return python


def wins(python: Path, name: str, *arguments: str) -> tuple[float, float]:
    """The trained agent's share in percent, and the low end of its interval."""
    command = [python, ROOT / "examples" / f"train_{name}.py", *arguments]
    table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    share, low = re.findall(r"trained .* ([\d.]+)% +([\d.]+) to", table)[-1]
    return float(share), float(low)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", help=f"some of: {' '.join(NEEDS | ADAPTERS)}")
    failed = []
    for name in parser.parse_args().examples or NEEDS | ADAPTERS:
        python = environment(name)
        if name in ADAPTERS:
            subprocess.run([python, ROOT / "examples" / f"{name}.py"], check=True)
            continue
        share, low = wins(python, name)
        wins(python, name, *AT_THREE)
        print(f"{name}: wins {share}% against random, and runs at three seats", flush=True)
        failed += [name] * (low <= 50)
    sys.exit(f"did not learn: {' '.join(failed)}" if failed else 0)
