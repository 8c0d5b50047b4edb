"""The batch on a GPU. Each test runs on an emulated one, and by `make test-gpu` on a card."""

import copy
import dataclasses
import pickle
import runpy
from unittest import mock

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs import compiled
from meeplezoo.envs.kit.errors import CompileError

import toys
from catalogue import SETUPS, SHOWCASES
from device_checks import as_array, assert_same_games, assert_same_playouts, assert_same_step
from helpers import ROOT, run_python

torch = pytest.importorskip("torch")
pytest.importorskip("numba_cuda")
import emulated_gpu  # noqa: E402

on_a_card = pytest.mark.gpu
ENCODINGS = [
    (name, encoding) for name in SHOWCASES for encoding in mz.load_game(name).definition.encodings
]


@pytest.fixture(
    params=[pytest.param("emulated", marks=pytest.mark.long), pytest.param("real", marks=on_a_card)]
)
def count(request):
    """Provides the GPU, and gives a number of games that suits it."""
    if request.param == "real":
        yield 300
    else:
        with emulated_gpu.standing_in(emulated_gpu.EmulatedGpu):
            yield 3


def pair(count, name="hununga", **settings):
    batches = [mz.batch_env(name, count, seed=1, device=d, **settings) for d in ("cuda", None)]
    for batch in batches:
        batch.reset()
    return batches


@pytest.mark.parametrize(("name", "encoder"), ENCODINGS)
def test_every_encoding_gives_the_cpus_games(count, name, encoder):
    assert_same_games(mz.load_game(name, **SHOWCASES[name]), count, count, encoder=encoder)


@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_every_set_up_gives_the_cpus_games(count, name, options):
    game = mz.load_game(name, **options)
    if game.options.get("max_turns", 0) > 200:  # random play on a large board lasts for minutes
        game = mz.load_game(game, max_turns=200)
    assert_same_games(game, count, count // 2, reward="score", copy=False)
    assert_same_playouts(game, count)


@pytest.mark.parametrize("copies", [True, False])
def test_compact_observations(count, copies):
    assert_same_games("hununga", count, count, compact=True, copy=copies)


def test_start_states(count, hununga):
    starts = [hununga.new_state(seed) for seed in range(3)]
    starts[0].apply(starts[0].legal_actions()[0])
    assert_same_games(hununga, count, 2 * count, start_states=starts)


def test_option_sets(count):
    sets = [{"points_to_win": 1}, {"max_turns": 3}, {"army": {"a2": 6, "h1": 2}}]
    assert_same_games("hununga", count, 4 * count, option_sets=sets)


def test_samples_agree_even_if_some_steps_take_none(count):
    batch, reference = pair(count)
    expected = reference.step(reference.sample_actions())
    batch.step(batch.sample_actions())
    for wanted in (False, False, True, True, False, True):
        actions = expected.action_mask.argmax(axis=1)
        if wanted:
            actions = reference.sample_actions()
            assert as_array(batch.sample_actions()).tolist() == actions.tolist()
        assert_same_step(batch.step(actions), expected := reference.step(actions))


def test_a_step_survives_later_ones_and_a_copy_continues_alike(count):
    batch, reference = pair(count, max_turns=1)
    steps = [(batch.step(a := reference.sample_actions()), reference.step(a)) for _ in range(6)]
    for step, expected in steps:
        assert_same_step(step, expected)
    actions = reference.sample_actions()
    expected = reference.step(actions)
    for twin in (copy.deepcopy(batch), pickle.loads(pickle.dumps(batch)), batch):
        assert_same_step(twin.step(actions), expected)


@pytest.mark.parametrize("illegal", [-1, 10**12, "masked"])
def test_an_illegal_action_moves_no_game_and_is_reported_with_its_row(count, illegal):
    batch, reference = pair(count)
    actions = reference.sample_actions()
    wrong = actions.copy()
    wrong[1:] = reference.state(1).view().action_mask.argmin() if illegal == "masked" else illegal
    step = batch.step(wrong)
    assert (as_array(step.observation) == reference.observe()).all()
    assert not step.rewards.any()
    with pytest.raises(mz.IllegalActionError, match="game 1 of the batch: .* No game has moved"):
        batch.synchronize()
    assert_same_step(batch.step(actions), reference.step(actions))


def test_a_later_step_reports_it_unasked(count):
    batch, _ = pair(count)
    batch.step(np.full(count, -1)).player.tolist()  # which waits for the GPU
    with pytest.raises(mz.IllegalActionError, match="game 0 of the batch"):
        batch.step(batch.sample_actions())


def test_arguments_are_checked_as_on_the_cpu(count):
    batch, _ = pair(count)
    with pytest.raises(ValueError, match=rf"actions must have shape \({count},\), not \(2,\)"):
        batch.step(batch.sample_actions()[:2])
    with pytest.raises(ValueError, match="whole numbers, not float32"):
        batch.step(batch.sample_actions().float())
    for seat in (2, torch.full((count,), 2)):
        with pytest.raises(ValueError, match="seat must be a whole number from 0 to 1"):
            batch.observe(seat)


def test_a_game_outlasts_its_move_log(count, monkeypatch):
    monkeypatch.setattr(emulated_gpu.gpu_batch, "log_length", lambda count: 4)
    batch, reference = pair(count)
    for _ in range(5):
        assert_same_step(batch.step(a := reference.sample_actions()), reference.step(a))
    with pytest.raises(ValueError, match="game 1 has had 5 moves, .* only the first 4"):
        batch.state(1)


def test_a_users_game_runs_as_it_is(count, users_game):
    game = mz.Game(users_game, {"players": 3, "goal": 10})
    assert_same_games(game, count, count)
    assert_same_playouts(game, count)


@compiled
def score_by_list(pos, config, seat):
    return [1, 2, 3][seat]


def test_rules_that_allocate_are_named(count, users_game):
    with pytest.raises(CompileError, match=r"weigh_outcomes\(\) calls ones\(\).*\n.*toys.py:\d+"):
        mz.Game(toys.BLUFF, {}).playouts(1, device="cuda")
    listing = mz.Game(dataclasses.replace(users_game, score=score_by_list), {})
    batch = mz.batch_env(listing, count, device="cuda")
    batch.reset()
    with pytest.raises(CompileError, match=r"score_by_list\(\) makes an array or a list"):
        batch.step(batch.sample_actions())


@compiled
def score_until_banked(pos, config, seat):
    if pos.banked[seat]:
        raise ValueError("nothing may be banked")
    return 0


def test_rules_that_raise_stop_the_batch(count, users_game):
    game = mz.Game(dataclasses.replace(users_game, score=score_until_banked), {})
    batch = mz.batch_env(game, count, seed=0, device="cuda")
    batch.reset()

    def play():
        for _ in range(50):
            batch.step(batch.sample_actions())
        batch.synchronize()

    with pytest.raises(RuntimeError, match=r"raised an error in game \d+ of the batch"):
        play()


@pytest.fixture(scope="session")
def users_game():
    """The definition of examples/pig.py, which stays unregistered here."""
    with mock.patch.object(mz, "register_game") as register:
        runpy.run_path(str(ROOT / "examples" / "pig.py"), run_name="pig_rules")
    return register.call_args.args[0]


@pytest.mark.long
@pytest.mark.parametrize("name", SHOWCASES)
@pytest.mark.skipif(str(torch.version.cuda).startswith("12"), reason="needs the linker of CUDA 13")
def test_every_kernel_compiles_to_machine_code_for_a_gpu(name):
    """Through PTX. It is the last step that refuses lookup tables too large for a GPU."""
    definition = mz.load_game(name).definition
    for kernel in emulated_gpu.cuda_engine.SIGNATURES:
        writers = [one.write for one in definition.encodings.values()]
        for encode in writers if kernel.__name__ == "observe" else [None]:
            library = emulated_gpu.kernel_of(definition, kernel, encode).library
            assert f".entry {library._entry_name}" in library.get_asm_str(emulated_gpu.CAPABILITY)
            assert library.get_cubin(emulated_gpu.CAPABILITY).code.startswith(b"\x7fELF")


def test_the_host_code_under_numbas_simulator():
    code = """
import meeplezoo as mz, device_checks, emulated_gpu
game = mz.load_game("hununga", max_turns=3)
with emulated_gpu.standing_in(emulated_gpu.SimulatedGpu):
    device_checks.assert_same_games(game, 2, endings=3)
    device_checks.assert_same_games(game, 1, endings=1, compact=True, copy=False, reward="score")
    device_checks.assert_same_playouts(game, 3)
print("equal")"""
    assert run_python("-c", code, NUMBA_ENABLE_CUDASIM="1").stdout == "equal\n"


@on_a_card
@pytest.mark.parametrize("compact", [False, True])
def test_a_step_never_waits_and_can_be_captured_in_a_graph(compact):
    batch = mz.batch_env("hununga", 300, seed=1, device="cuda", copy=False, compact=compact)
    reference = pair(300)[1]
    batch.reset()
    batch.step(batch.sample_actions())  # compiles, which a capture would not allow
    reference.step(reference.sample_actions())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step = batch.step(batch.sample_actions())
    for _ in range(200):
        graph.replay()
        expected = reference.step(reference.sample_actions())
    batch.synchronize()
    assert_same_step(step, expected)
