"""Reports on agents that are named by long paths, or in other scripts."""

import csv
import dataclasses
import itertools
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from rich.console import Console

import meeplezoo as mz
from meeplezoo.envs.rendering.names import short_names
from meeplezoo.training import load_benchmark
from meeplezoo.training.benchmark import folder, suite
from meeplezoo.training.benchmark.runs import read_runs
from meeplezoo.training.benchmark.tables import Tables
from meeplezoo.training.reporting import charts
from meeplezoo.training.reporting.display import progress_meter

from browser import chromium
from helpers import ROOT


def path(lr="3e-4", entropy=0.01, batch=4096, seed="*"):
    return f"runs/hununga/selfplay_lr{lr}_entropy{entropy}_batch{batch}/seed{seed}/policy.npz"


PAIR = [path(entropy=0.01), path(entropy=0.02)]
SHORT = ["…entropy0.01…", "…entropy0.02…"]
SWEEP = [path(*one) for one in itertools.product(("3e-4", "1e-3"), (0.01, 0.001), (512, 4096))]
SEARCHES = [f"mcts:simulations={count},rollout=heuristic" for count in (200, 1000)]
WRAPPED = """return [...document.querySelectorAll(arguments[0])]
    .filter(one => new Set([...one.getClientRects()].map(box => box.top)).size > 1).length"""
RIGHT_EDGE = "return document.querySelector(arguments[0]).getBoundingClientRect().right"


def scored(out, names, tasks=("hununga-2",), seeds=2):
    """Writes a benchmark's files from stored games, which are dealt out under these names."""
    size, stored = read_runs(ROOT / "tests/released/0.1.0-9eff5ba/benchmark")
    runs = [
        dataclasses.replace(stored[seed], name=name, task=task, checksum=str(seed))
        for name, task, seed in itertools.product(names, tasks, range(seeds))
    ]
    out.mkdir(exist_ok=True)
    folder.write_all(out, Tables(size, runs))
    return load_benchmark(out)


def played(out, names):
    entrants = dict.fromkeys(names, "random")
    return mz.tournament("hununga", entrants, games=8 * len(names), out=out, max_turns=10)


def in_a_terminal(result):
    console = Console(width=80, color_system=None)
    with console.capture() as captured:
        console.print(result)
    return captured.get()


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ([*PAIR, "runs/a/policy.npz"], [*SHORT, "runs/a/policy.npz"]),
        ([*PAIR, *SEARCHES], [*SHORT, "…simulations=200…", "…simulations=1000…"]),
        ([path(), path() + ":greedy=true"], ["runs/hununga/…ed*/policy.npz", "…greedy=true"]),
        ([SWEEP[0], SWEEP[-1]], ["…lr3e-4_ent0.01_bat512…", "…lr1e-3_ent0.001_bat4096…"]),
        ([*PAIR, SHORT[0]], [f"{SHORT[0]} #2", SHORT[1], SHORT[0]]),
    ],
)
def test_a_long_name_keeps_what_sets_it_apart(names, labels):
    assert list(short_names(names).values()) == labels


def test_short_names_are_distinct_and_do_not_depend_on_the_order():
    names = [*SWEEP, *(f"{'a' * 400}{n}{'a' * 400}" for n in range(9)), "/" * 50, "a\n", r"a\n"]
    labels = short_names(names)
    assert len(set(labels.values())) == len(names)
    assert max(map(len, labels.values())) <= 32
    assert short_names(names[::-1]) == labels


def test_a_legend_tells_long_names_apart_and_holds_them_whole():
    names = [f"{name}, {count} players" for name in PAIR for count in (2, 3)]
    chart = charts.curves("wins", "steps", {name: [(1, 0.5, 0.4, 0.6)] for name in names})
    legend = [[part.text for part in one] for one in ElementTree.fromstring(chart).findall("{*}g")]
    labels = [f"{label}, {count} players" for label in SHORT for count in (2, 3)]
    assert legend == [list(pair) for pair in zip(names, labels, strict=True)]


def test_a_long_name_leaves_the_count_in_the_progress_bar(monkeypatch, capsys):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    with progress_meter(2800, "games", 0) as report:
        report(1400, f"{path()}, hununga-2")
    assert "1,400/2,800 games" in capsys.readouterr().err


def test_text_has_short_and_full_names_and_data_has_the_full_ones(tmp_path):
    cup = played(tmp_path / "cup", PAIR)
    scores = scored(tmp_path / "scores", PAIR)
    for shown in (in_a_terminal(cup), in_a_terminal(scores), scores.markdown().replace("\\", "")):
        for label, name in zip(SHORT, PAIR, strict=True):
            table, key = re.split(rf"\n{label} is\s+", shown)
            assert label in table
            assert name not in table
            assert key.startswith(name)
    for out, rows in (("cup", "ratings"), ("scores", "scores")):
        stored = json.loads((tmp_path / out / "results.json").read_bytes())
        assert {row["name"] for row in stored[rows]} == set(PAIR)
    with (tmp_path / "cup/games.csv").open(encoding="utf-8") as file:
        assert {row["player_0"] for row in csv.DictReader(file)} == set(PAIR)


def test_the_pages_keep_their_figures_in_view_and_their_words_whole(tmp_path):
    played(tmp_path / "cup", PAIR)
    scored(tmp_path / "scores", PAIR)
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    with chromium() as browser:
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        for out, figures in (("cup", "#pairwise"), ("scores", "#scores")):
            browser.get((tmp_path / out / "report.html").as_uri())
            assert browser.execute_script(RIGHT_EDGE, figures) <= 390
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
            cells = [cell.text for cell in browser.find_elements("css selector", "#names td")]
            assert (sorted(cells[::2]), sorted(cells[1::2])) == (SHORT, PAIR)
            assert set(SHORT) <= set(browser.find_element("css selector", "svg").text.split())
        played(tmp_path / "sweep", SWEEP)
        browser.get((tmp_path / "sweep/report.html").as_uri())
        assert browser.execute_script(WRAPPED, "#pairwise .name") == 2 * len(SWEEP)
        assert browser.execute_script(WRAPPED, "#pairwise .name span") == 0


def test_an_agent_with_one_task_has_one_interval(tmp_path):
    result = scored(tmp_path, ["mine"])
    aggregate, task = (f"{row['high']:.1f}" for row in result.scores)
    assert aggregate != task
    for shown in (str(result), *(file.read_text("utf-8") for file in tmp_path.glob("*.[hmt]*"))):
        assert task in shown
        assert f"to {aggregate}" not in shown
        assert "IQM" not in shown
    scored(tmp_path / "more", ["other"], ["hununga-2", "viginti-2"])
    joined = load_benchmark(tmp_path, tmp_path / "more")
    assert re.search(r"\| All \(IQM\) \| [^|]+, partial \|  \|\n", joined.markdown())
    assert str(joined).count("all (partial)") == 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_sets_every_table_at_a_size_that_can_be_read(tmp_path):
    # All of ASCII, Latin, Greek, Cyrillic, punctuation, arrows and operators, and some others.
    codes = [*range(0x500), *range(0x2010, 0x2030), *range(0x2190, 0x2270), 0x7B56, 0x1F600]
    every = "".join(map(chr, codes))
    odd = [every[first : first + 150] for first in range(0, len(every), 150)]
    pair = scored(tmp_path / "pair", [*PAIR, "PPO λ=0.95 münze"]).latex()
    assert r"PPO $\lambda$=0.95 m\"{u}nze" in pair
    scored(tmp_path / "sweep", SWEEP, suite.TASKS, seeds=1)
    scored(tmp_path / "odd", odd, seeds=1)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\let\resize\resizebox"
        r"\renewcommand\resizebox[3]{\sbox0{#3}\typeout{width \the\wd0}\resize{#1}{#2}{#3}}"
        r"\begin{document}\input{pair/scores}\input{sweep/scores}\clearpage\typeout{odd names}"
        r"\input{odd/scores}\end{document}"
    )
    # A draft is set in full, and only spares the making of bitmap fonts.
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=batchmode", "paper"]
    status = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert status == 0, log[-2000:]
    assert "Missing character" not in log
    usual = log.partition("odd names")[0]
    assert not re.search("Overfull|too large", usual)
    points = [10 * 345 / float(width) for width in re.findall(r"width ([\d.]+)pt", usual)]
    assert len(points) > 2
    assert min(points) >= 7
