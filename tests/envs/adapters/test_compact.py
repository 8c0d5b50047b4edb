import copy
import pickle

import numpy as np
import pytest
from gymnasium.spaces import Box

import meeplezoo as mz

import toys  # noqa: F401
from catalogue import SHOWCASES
from device_checks import assert_same_games

ENCODINGS = [
    pytest.param(name, encoding, marks=[] if encoding == "flat" else [pytest.mark.long])
    for name in SHOWCASES
    for encoding in mz.load_game(name).definition.encodings
]


@pytest.mark.parametrize(("name", "encoder"), ENCODINGS)
def test_the_dense_observations_are_rebuilt_from_the_compact_ones(name, encoder):
    game = mz.load_game(name, **SHOWCASES[name])
    assert_same_games(game, 5, endings=3, device=None, compact=True, encoder=encoder)


@pytest.mark.parametrize(("threads", "copies"), [(1, False), (3, False), (3, True)])
def test_threads_and_reused_buffers_change_nothing(threads, copies):
    assert_same_games("hununga", 37, 40, device=None, compact=True, copy=copies, threads=threads)


def stepped(**settings):
    batch = mz.batch_env("covenstead", 20, seed=0, compact=True, **settings)
    batch.reset()
    for _ in range(30):
        step = batch.step(batch.sample_actions())
    return batch, step


def test_it_holds_exactly_the_nonzeros_in_rising_order():
    observation = stepped()[1].observation
    rows, columns = observation.dense().nonzero()
    assert observation.indices.tolist() == columns.tolist()
    assert observation.offsets.tolist() == np.searchsorted(rows, range(21)).tolist()
    kinds = [
        array.dtype for array in (observation.offsets, observation.indices, observation.values)
    ]
    assert kinds == [np.int32, np.int32, np.float32]


def test_a_layer_reads_it_directly():
    torch = pytest.importorskip("torch")
    observation = stepped(device="cpu")[1].observation
    weight = torch.rand(observation.shape[1], 8)
    sums = torch.nn.functional.embedding_bag(
        observation.indices,
        weight,
        observation.offsets[:-1],
        mode="sum",
        per_sample_weights=observation.values,
    )
    torch.testing.assert_close(sums, observation.dense() @ weight, rtol=1e-4, atol=1e-4)


def test_a_step_survives_later_ones_and_a_copy_continues_alike():
    batch, step = stepped()
    kept = step.observation.dense()
    twins = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))]
    later = batch.step(batch.sample_actions()).observation.dense()
    assert (step.observation.dense() == kept).all()
    for twin in twins:
        assert (twin.step(twin.sample_actions()).observation.dense() == later).all()


def test_final_observations_are_empty_while_no_game_has_ended():
    final = stepped()[1].final_observation
    assert (final.shape, final.offsets.tolist()) == ((20, 2, 8655), [0] * 41)
    assert not final.dense().any()


def test_what_cannot_be_compact_is_refused():
    def encoder(view):
        return np.zeros(3)

    encoder.space = Box(0, 1, (3,))
    with pytest.raises(
        ValueError, match=r"compact=True needs .* \(flat, planes, summary, tactical\)"
    ):
        mz.batch_env("hununga", 4, compact=True, encoder=encoder)
    with pytest.raises(ValueError, match="at most 2,147,483,647 numbers"):
        mz.batch_env("viginti", 1_100_000, compact=True)
    with pytest.raises(ValueError, match="compact must be"):
        mz.batch_env("hununga", 4, compact="sparse")
