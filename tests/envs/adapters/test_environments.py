import multiprocessing
import sys
import types

import gymnasium
import numpy as np
import pytest

import meeplezoo as mz

from helpers import play_randomly


class MoveCounter:
    """An encoder of a user's own, which needs the history."""

    space = gymnasium.spaces.Box(0, 10_000, (2,), np.int32)

    def __call__(self, view):
        return [view.seat, len(view.history())]


class TestMisuse:
    @pytest.mark.parametrize(
        "misuse",
        [
            lambda: mz.aec_env("hununga").step(0),
            lambda: mz.aec_env("hununga").last(),
            lambda: mz.aec_env("hununga").agent_iter(),
            lambda: mz.aec_env("hununga").observe("player_0"),
            lambda: mz.gym_env("hununga").step(0),
            lambda: mz.gym_env("hununga").action_masks(),
            lambda: mz.batch_env("hununga", 1).step([0]),
            lambda: mz.batch_env("hununga", 1).sample_actions(),
        ],
    )
    def test_before_reset(self, misuse):
        with pytest.raises(mz.ResetNeededError, match=r"call reset\(\)"):
            misuse()

    def test_aec_after_the_end(self):
        env = mz.aec_env("hununga", max_turns=1)
        env.reset(seed=0)
        while not env.game_state.is_over:
            env.step(env.game_state.legal_actions()[0])
        with pytest.raises(mz.IllegalActionError, match=r"step\(None\)"):
            env.step(0)
        env.step(None)
        env.step(None)
        with pytest.raises(mz.ResetNeededError):
            env.step(None)

    def test_gymnasium_after_the_end(self):
        env = mz.gym_env("hununga", max_turns=1)
        env.reset(seed=0)
        while not env.step(env.action_masks().argmax())[3]:
            pass
        with pytest.raises(mz.ResetNeededError, match="the game is over"):
            env.step(0)

    @pytest.mark.parametrize(
        ("make", "keywords", "cause"),
        [
            (mz.aec_env, {"encoder": "plane"}, "did you mean 'planes'"),
            (mz.aec_env, {"encoder": len}, "a gymnasium Box as its `space`"),
            (mz.aec_env, {"rewards": "score"}, "did you mean 'reward'"),
            (mz.aec_env, {"reward": "dense"}, "choose from: outcome, score"),
            (mz.aec_env, {"on_illegal": "skip"}, "choose from: raise, forfeit"),
            (mz.aec_env, {"render_mode": "3d"}, "unknown render_mode '3d'"),
            (mz.gym_env, {"seat": 2}, "seat must be"),
            (mz.gym_env, {"opponent": "heurstic"}, "did you mean 'heuristic'"),
            (mz.gym_env, {"opponent": object()}, r"a method act\(view\)"),
            (mz.batch_env, {"num_envs": 0}, "num_envs must be"),
            (mz.batch_env, {"num_envs": 10**12}, "would take .* GiB"),
            (mz.batch_env, {"num_envs": 1, "threads": 0}, "threads must be"),
            (mz.batch_env, {"num_envs": 1, "copy": "no"}, "copy must be true or false"),
            (mz.batch_env, {"num_envs": 1, "start_states": []}, "one or more states"),
            (mz.batch_env, {"num_envs": 1, "start_states": [3]}, "expected a State"),
        ],
    )
    def test_bad_arguments(self, make, keywords, cause):
        with pytest.raises(ValueError, match=cause):
            make("hununga", **keywords)

    @pytest.mark.parametrize("make", [mz.aec_env, mz.gym_env])
    def test_a_bad_reset_leaves_the_game_as_it_was(self, make, hununga):
        env = make(hununga)
        env.reset(seed=0)
        before = env.game_state.record()
        over = play_randomly(hununga.new_state(seed=0))
        foreign = mz.load_game("hununga", max_turns=5).new_state(seed=0)
        for keywords in ({"seed": -1}, *({"options": {"state": s}} for s in (over, foreign, "x"))):
            with pytest.raises(ValueError, match=r"seed|[Ss]tate"):
                env.reset(**keywords)
        assert env.game_state.record() == before

    def test_an_opponents_illegal_move_is_an_error_and_no_gift(self):
        env = mz.gym_env("hununga", seat=1, opponent=types.SimpleNamespace(act=lambda view: 328))
        with pytest.raises(mz.IllegalActionError, match="the opponent: illegal action 328"):
            env.reset(seed=0)

    def test_a_seat_that_can_never_move_is_reported(self):
        with pytest.raises(ValueError, match="before player_1 had a decision"):
            mz.gym_env("hununga", seat=1, max_turns=1).reset(seed=0)


def test_gymnasium_draws_the_seat_at_each_reset():
    env = mz.gym_env("hununga")
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(12)} == {0, 1}


def test_an_aec_seed_is_the_states_seed(hununga):
    env = mz.aec_env(hununga)
    env.reset(seed=7)
    assert play_randomly(env.game_state).record() == play_randomly(hununga.new_state(7)).record()


def test_your_own_encoder_in_aec_and_gymnasium():
    env = mz.aec_env("hununga", encoder=MoveCounter())
    env.reset(seed=0)
    assert env.observe("player_1")["observation"].tolist() == [1, 2]
    assert mz.gym_env("hununga", encoder=MoveCounter(), seat=0).reset()[0].tolist() == [0, 2]


def test_an_encoder_is_held_to_its_space():
    encoder = MoveCounter()
    encoder.space = gymnasium.spaces.Box(0, 1, (3,))
    with pytest.raises(ValueError, match=r"gave shape \(2,\), and its space has \(3,\)"):
        mz.gym_env("hununga", encoder=encoder).reset()


def sum_of_observations(threads):
    batch = mz.batch_env("hununga", 7, seed=3, threads=threads)
    batch.reset()
    return [float(batch.step(batch.sample_actions()).observation.sum()) for _ in range(150)]


class TestBatch:
    @pytest.mark.parametrize("encoder", ["flat", "planes", MoveCounter()])
    @pytest.mark.parametrize("max_turns", [3, 1000])
    def test_a_finished_game_restarts_and_leaves_its_last_observations(self, encoder, max_turns):
        batch = mz.batch_env("hununga", 3, seed=0, encoder=encoder, max_turns=max_turns)
        batch.reset()
        endings = []
        while len(endings) < 3:
            states, actions = [batch.state(row) for row in range(3)], batch.sample_actions()
            step = batch.step(actions)
            assert (step.observation == batch.observe()).all()
            for row in np.flatnonzero(step.terminated | step.truncated):
                states[row].apply(actions[row])
                endings.append((step, row, states[row]))
                assert len(batch.state(row).record()["moves"]) == 2
        batch.step(batch.sample_actions())
        for step, row, state in endings:
            assert (step.truncated[row], step.terminated[row]) == (max_turns == 3, max_turns != 3)
            assert (step.rewards[row] == step.returns[row]).all()
            assert (step.returns[row] == state.returns).all()
            for seat in range(2):
                seen = state.view(seat).observation(encoder)
                assert (step.final_observation[row, seat] == seen).all()
            assert not step.final_observation[~(step.terminated | step.truncated)].any()

    def test_any_game_can_be_replayed_from_its_state(self, hununga):
        batch = mz.batch_env(hununga, 5, seed=0)
        batch.reset()
        for _ in range(300):
            batch.step(batch.sample_actions())
        for state in map(batch.state, range(5)):
            assert str(hununga.replay(state.record())) == str(state)

    def test_threads_change_nothing(self):
        assert sum_of_observations(1) == sum_of_observations(3) == sum_of_observations(16)

    @pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    def test_threads_work_after_a_fork(self):
        def child(results):
            results.put(sum_of_observations(2))

        expected, context = sum_of_observations(2), multiprocessing.get_context("fork")
        results = context.Queue()
        process = context.Process(target=child, args=(results,), daemon=True)
        process.start()
        assert results.get(timeout=120) == expected
        process.join()

    def test_resets_follow_the_seed(self):
        first, second = (mz.batch_env("hununga", 50, seed=4) for _ in range(2))
        sights = [batch.reset().observation.tobytes() for batch in (first, second, first, second)]
        assert sights[0] == sights[1] != sights[2] == sights[3]
        assert first.reset(seed=4).observation.tobytes() == sights[0]

    def test_sampling_is_even_over_the_legal_actions(self, hununga):
        start = hununga.new_state(seed=0)
        batch = mz.batch_env(hununga, 6000, seed=0, start_states=[start])
        batch.reset()
        actions, counts = np.unique(batch.sample_actions(), return_counts=True)
        assert actions.tolist() == start.legal_actions()
        assert np.abs(counts - counts.mean()).max() < 4 * counts.mean() ** 0.5

    def test_games_begin_and_restart_from_the_start_states(self, hununga):
        starts = [play_randomly(hununga.new_state(seed), moves=25) for seed in range(2)]
        openings = {tuple(start.record()["moves"][:25]) for start in starts}
        batch = mz.batch_env(hununga, 16, seed=0, start_states=starts)
        batch.reset()
        assert sum(batch.step(batch.sample_actions()).terminated.sum() for _ in range(150)) > 16
        assert {tuple(batch.state(row).record()["moves"][:25]) for row in range(16)} == openings

    @pytest.mark.parametrize(
        ("spoil", "cause"),
        [
            (lambda good: good[:2], r"shape \(3,\), not \(2,\)"),
            (lambda good: good[:, None], r"shape \(3,\), not \(3, 1\)"),
            (lambda good: [good[0], [1], 2], "ragged"),
            (lambda good: good.astype(float), "whole numbers, not float64"),
            (lambda good: None, "shape"),
            (lambda good: [*good[:2], 328], "game 2 of the batch: illegal action 328"),
            (lambda good: [*good[:2], -3], "game 2 of the batch: illegal action -3"),
            (lambda good: good + 2**32, "outside 0 to 328"),
        ],
    )
    def test_bad_actions_change_nothing(self, spoil, cause):
        batch = mz.batch_env("hununga", 3, seed=0)
        before = batch.reset().observation
        with pytest.raises(ValueError, match=cause):
            batch.step(spoil(batch.sample_actions()))
        assert (batch.observe() == before).all()
