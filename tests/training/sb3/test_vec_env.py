import numpy as np
import pytest

import meeplezoo as mz

import toys  # noqa: F401

MaskablePPO = pytest.importorskip("sb3_contrib").MaskablePPO

from stable_baselines3.common.vec_env import VecMonitor, VecNormalize  # noqa: E402

from meeplezoo.training.vec_env import SelfPlayVecEnv  # noqa: E402


def random_steps(env, count):
    generator = np.random.default_rng(0)
    for _ in range(count):
        masks = np.stack(env.env_method("action_masks"))
        yield env.step((generator.random(masks.shape) * masks).argmax(axis=1))


def test_each_stream_follows_one_seat_and_receives_its_losses():
    env = SelfPlayVecEnv("hununga", 16, "heuristic", seed=0)
    env.reset()
    my_turn, seats, results = env.game.observation_fields["my_turn"], set(), []
    for observations, rewards, done, _ in random_steps(env, 60):
        assert observations[:, my_turn].all()
        assert not rewards[~done].any()
        results += rewards[done].tolist()
        seats |= set(env.seats)
    assert seats == {0, 1}
    assert len(results) > 30
    assert set(results) == {-1}


def test_rewards_belong_to_the_streams_own_seat_at_a_table_of_five():
    env = SelfPlayVecEnv("bluff", 200, players=5, seed=0)
    high = env.reset()[:, 3:5].any(axis=1)
    right = np.arange(200) % 2 == 0
    _, rewards, done, _ = env.step((high == right).astype(int))
    assert done.all()
    assert rewards[right].min() >= 0 >= rewards[~right].max()
    assert (rewards[right].max(), rewards[~right].min()) == (1, -0.25)


@pytest.mark.parametrize("max_turns", [4, 1000])
def test_an_ending_brings_its_observation_and_says_whether_it_was_cut_off(max_turns):
    env = SelfPlayVecEnv("hununga", 8, seed=0, max_turns=max_turns)
    env.reset()
    endings = [infos[i] for *_, done, infos in random_steps(env, 60) for i in done.nonzero()[0]]
    assert endings
    for info in endings:
        assert info["TimeLimit.truncated"] == (max_turns == 4)
        name = "turns_used" if max_turns == 4 else "points"
        assert info["terminal_observation"][env.game.observation_fields[name]].max() == 1


def test_maskable_ppo_learns_under_vec_monitor_and_vec_normalize():
    env = VecNormalize(VecMonitor(SelfPlayVecEnv("hununga", 8, max_turns=6)))
    assert env.has_attr("action_masks")
    assert not env.has_attr("nothing")
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1).learn(256)
    assert len(model.ep_info_buffer) > 8


def test_masks_for_some_streams_only():
    env = SelfPlayVecEnv("hununga", 4, seed=0)
    env.reset()
    assert (env.env_method("action_masks", indices=[2])[0] == env.action_masks()[2]).all()


def test_the_seed_decides_everything():
    def run(seed):
        env = SelfPlayVecEnv("hununga", 4)
        env.seed(seed)
        env.reset()
        return [step[0].tobytes() for step in random_steps(env, 30)]

    assert run(1) == run(1) != run(2)


def test_bad_input():
    env = SelfPlayVecEnv("hununga", 2, seed=0)
    with pytest.raises(mz.ResetNeededError):
        env.step(np.zeros(2, int))
    env.reset()
    with pytest.raises(mz.IllegalActionError, match="game 0 of the batch"):
        env.step(np.array([328, 328]))


def test_an_opponent_that_may_remember_sees_one_game_between_resets():
    class Counting(dict):  # and falsy
        def reset(self, seed):
            self.moves = 0

        def act(self, view):
            assert self.moves == sum(move.player == view.seat for move in view.history())
            self.moves += 1
            return view.legal_actions()[0]

    env = SelfPlayVecEnv("hununga", 3, Counting(), seed=0, max_turns=4)
    env.reset()
    assert sum(step[2].sum() for step in random_steps(env, 20)) > 3


def test_empty_reset_options_and_has_attr_work_before_the_first_reset():
    env = SelfPlayVecEnv("bluff", 3)
    env.set_options([{}] * 3)
    assert [env.has_attr(name) for name in ("seats", "action_masks", "nothing")] == [
        True,
        True,
        False,
    ]
    with pytest.raises(ValueError, match="no reset options"):
        env.set_options([{}, {"state": 1}, {}])
