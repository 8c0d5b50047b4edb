"""What PettingZoo, Gymnasium, SB3 and their neighbours expect, a class for each expectation."""

import copy
import pickle
import warnings
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

import meeplezoo as mz

import toys  # noqa: F401
from catalogue import SHOWCASES
from helpers import play, play_randomly

every_game = pytest.mark.parametrize("name", SHOWCASES)


def aec(name, seed=0, **keywords):
    env = mz.aec_env(name, **SHOWCASES.get(name, {}) | keywords)
    env.reset(seed=seed)
    return env


def turns(env, seed=0, limit=2**62):
    """Plays at random, and gives each agent with its `last()` before it acts."""
    generator = np.random.default_rng(seed)
    for agent in env.agent_iter(limit):
        last = observation, _, terminated, truncated, _ = env.last()
        yield agent, last
        legal = observation["action_mask"].nonzero()[0]
        env.step(None if terminated or truncated else generator.choice(legal))


def finish_gym(env, seed=0):
    generator, steps = np.random.default_rng(seed), []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(generator.choice(env.unwrapped.action_masks().nonzero()[0])))
    return steps


class TestAgentsSpacesAndMasks:
    @every_game
    def test_spaces_are_equal_and_cached_and_the_mask_is_in_both_places(self, name):
        env = aec(name)
        assert env.agents == [f"player_{seat}" for seat in range(env.game.players)]
        for space in (env.observation_space, env.action_space):
            assert space("player_0") is space("player_0")
            assert space("player_0") == space("player_1")
        assert env.action_space("player_0") == gymnasium.spaces.Discrete(env.game.num_actions)
        observation, *_, info = env.last()
        assert set(observation) == {"observation", "action_mask"}
        assert observation["action_mask"].dtype == info["action_mask"].dtype == np.int8
        assert (observation["action_mask"] == info["action_mask"]).all()

    @every_game
    def test_pettingzoos_own_checks(self, name):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it frowns on Dict spaces outside its own games
            from pettingzoo.test import api_test, seed_test

            api_test(aec(name), num_cycles=200)
            seed_test(partial(mz.aec_env, name), num_cycles=100)


class TestInfosAndWaitingSeats:
    @every_game
    def test_any_seat_can_be_observed_at_any_time(self, name):
        env, movers = aec(name), []
        for mover, (_, _, terminated, truncated, _) in turns(env):
            movers.append(mover)
            for agent in env.possible_agents:
                observation = env.observe(agent)
                assert observation in env.observation_space(agent)
                moving = agent == mover and not (terminated or truncated)
                assert observation["action_mask"].any() == moving
            for info in env.infos.values():
                assert list(info) == ["action_mask"]
                assert all(np.asarray(value).dtype.kind in "bi" for value in info.values())
        assert any(a == b for a, b in zip(movers, movers[1:], strict=False))  # noqa: RUF007


class TestAllSeatsFinishTogether:
    @pytest.mark.parametrize(("max_turns", "flags"), [(1000, (True, False)), (3, (False, True))])
    def test_with_one_flag(self, max_turns, flags):
        env = aec("hununga", max_turns=max_turns)
        seen = [
            (agent, last[2:4], {*env.terminations.values()}, {*env.truncations.values()})
            for agent, last in turns(env)
        ]
        ended = (flags, {flags[0]}, {flags[1]})
        assert seen[-2:] == [("player_0", *ended), ("player_1", *ended)]
        assert all(row[1:] == ((False, False), {False}, {False}) for row in seen[:-2])
        assert env.agents == []


class TestRewardsAgree:
    @every_game
    @pytest.mark.parametrize("reward", ["outcome", "score"])
    def test_rewards_last_and_the_result(self, name, reward):
        env = aec(name, reward=reward)
        opening = env.game.new_state(manual_chance=True).scores
        by_last, by_rewards = np.zeros((2, env.game.players))
        for agent, last in turns(env):
            by_last[int(agent[-1])] += last[1]
            by_rewards += [env.rewards.get(other, 0) for other in env.possible_agents]
        gains = env.game_state.scores - opening
        leads = gains - (gains.sum() - gains) / (len(gains) - 1)
        expected = env.game_state.returns if reward == "outcome" else leads
        assert by_last == pytest.approx(expected)
        assert by_rewards == pytest.approx(expected)

    @pytest.mark.parametrize("seat", [0, 1])
    def test_gymnasium_delivers_a_loss_that_comes_on_the_opponents_move(self, seat):
        env = mz.gym_env("hununga", opponent="heuristic", seat=seat)
        env.reset(seed=0)
        rewards = [step[1] for step in finish_gym(env)]
        assert rewards == [0] * (len(rewards) - 1) + [-1]

    def test_what_a_seat_earns_before_its_first_move_is_not_lost(self):
        env = mz.gym_env("bluff", seat=1, reward="score")
        for seed in range(8):
            env.reset(seed=seed)
            scores_before = env.game_state.scores
            assert env.step(0)[1] == -scores_before[0]


class TestUnmaskedActions:
    def test_aec_raises_by_default_and_gymnasium_can(self):
        one_seat = mz.gym_env("hununga", on_illegal="raise")
        one_seat.reset(seed=0)
        for env in (aec("hununga"), one_seat):
            before = env.game_state.record()
            with pytest.raises(mz.IllegalActionError, match="328"):
                env.step(328)
            assert env.game_state.record() == before

    def test_gymnasium_forfeits_by_default_and_warns_once(self):
        env = mz.gym_env("hununga")
        assert env.reset(seed=0)[1]["forfeit"] is False
        with pytest.warns(UserWarning, match="forfeits"):
            _, reward, terminated, truncated, info = env.step(328)
        assert (reward, terminated, truncated, info["forfeit"]) == (-1, True, False, True)
        env.reset()
        assert env.step(328)[1] == -1  # a second warning would fail the test

    @pytest.mark.parametrize("reward", ["outcome", "score"])
    def test_aec_can_forfeit(self, reward):
        env = aec("bluff", players=3, on_illegal="forfeit", reward=reward)
        with pytest.warns(UserWarning, match="forfeits"):
            env.step(2)
        assert list(env.rewards.values()) == [-1, 0.5, 0.5]
        assert all(env.terminations.values())
        assert all(info["forfeit"] for info in env.infos.values())

    @pytest.mark.parametrize("action", [-1, 329, 1.0, None, "pass"])
    def test_what_is_outside_the_action_space_is_an_error_even_then(self, action):
        env = mz.gym_env("hununga")
        env.reset(seed=0)
        with pytest.raises(mz.IllegalActionError):
            env.step(action)
        assert not env.game_state.is_over

    @every_game
    @pytest.mark.filterwarnings("ignore:.*forfeits")
    def test_gymnasiums_and_sb3s_own_checks(self, name):
        check_env(gymnasium.make(f"meeplezoo/{name}-v0").unwrapped)
        pytest.importorskip("stable_baselines3.common.env_checker").check_env(mz.gym_env(name))


class TestMaskableTrainers:
    def test_a_plain_box_and_masks_on_the_env_itself(self):
        env = gymnasium.make("meeplezoo/hununga-v0", opponent="heuristic")
        _, info = env.reset(seed=0)
        assert isinstance(env.observation_space, gymnasium.spaces.Box)
        assert env.unwrapped.action_masks().tolist() == info["action_mask"].astype(bool).tolist()

    def test_maskable_ppo_in_subprocesses(self):
        ppo = pytest.importorskip("sb3_contrib").MaskablePPO
        from stable_baselines3.common.vec_env import SubprocVecEnv

        envs = SubprocVecEnv([partial(mz.gym_env, "hununga", on_illegal="raise")] * 2)
        try:
            assert ppo("MlpPolicy", envs, n_steps=64, n_epochs=1).learn(128).num_timesteps == 128
        finally:
            envs.close()

    # Our own VecEnv has its tests in tests/training/sb3/test_vec_env.py.


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
class TestCopiesInMidGame:
    @every_game
    def test_aec(self, duplicate, name):
        env = aec(name, reward="score")
        list(turns(env, limit=15))
        endings = []
        for one in (duplicate(env), env):
            rewards = [last[1] for _, last in turns(one)]
            record = one.game_state.record()
            one.reset()
            endings.append((rewards, record, one.game_state.record()))
        assert endings[0] == endings[1]

    @pytest.mark.parametrize("opponent", ["random", "heuristic"])
    def test_gymnasium(self, duplicate, opponent):
        env = mz.gym_env("hununga", opponent=opponent)
        env.reset(seed=0)
        twin = duplicate(env)
        finish_gym(twin)
        assert not env.game_state.is_over
        finish_gym(env)
        assert env.game_state.record() == twin.game_state.record()

    @pytest.mark.parametrize("curriculum", [False, True])
    def test_batch(self, duplicate, hununga, curriculum):
        starts = [play_randomly(hununga.new_state(seed), moves=20) for seed in range(3)]
        batch = mz.batch_env(hununga, 6, seed=0, start_states=starts if curriculum else None)
        batch.reset()
        for _ in range(70):
            batch.step(batch.sample_actions())
        futures = []
        for one in (duplicate(batch), batch):
            sights = [one.step(one.sample_actions()).observation.tobytes() for _ in range(60)]
            futures.append((sights, [one.state(row).record() for row in range(6)]))
        assert futures[0] == futures[1]


class TestReturnedDataIsTheCallers:
    def test_aec_data_survives_later_steps(self):
        env = aec("hununga", reward="score")
        kept = [
            (held := (last, env.infos, env.rewards, env.terminations), pickle.dumps(held))
            for _, last in turns(env)
        ]
        assert all(pickle.dumps(held) == then for held, then in kept)

    def test_scribbling_on_it_changes_no_game(self):
        env = aec("hununga")
        observation, *_, info = env.last()
        observation["action_mask"][:] = info["action_mask"][:] = 1
        with pytest.raises(mz.IllegalActionError):
            env.step(328)

    @pytest.mark.parametrize("copying", [True, False])
    def test_a_batch_reuses_buffers_only_if_told_to(self, copying):
        batch = mz.batch_env("hununga", 3, seed=0, copy=copying)
        batch.reset()
        first, second = (batch.step(batch.sample_actions()) for _ in range(2))
        for name in ("observation", "action_mask", "player", "rewards", "terminated", "returns"):
            assert np.shares_memory(getattr(first, name), getattr(second, name)) != copying
        second.action_mask[:] = 1
        with pytest.raises(mz.IllegalActionError):
            batch.step([328] * 3)


@pytest.mark.parametrize("make", [mz.aec_env, mz.gym_env])
class TestResets:
    def test_options_survive_and_strange_reset_options_and_numpy_integers_are_accepted(self, make):
        env = make("hununga", max_turns=np.int64(9))
        env.reset(seed=np.uint32(3), options={"theirs": 1})
        env.step(np.array(env.game_state.legal_actions()[0], np.int16))
        env.reset()
        assert env.game_state.record()["options"]["max_turns"] == 9

    def test_an_unseeded_reset_continues_the_stream(self, make):
        def games(env):
            for seed in (5, None, None):
                env.reset(seed=seed)
                yield str(play_randomly(env.game_state))

        first, second = (list(games(make("hununga"))) for _ in range(2))
        assert first == second
        assert len(set(first)) == 3

    def test_starting_from_a_position_leaves_it_untouched(self, make, hununga):
        start = play_randomly(hununga.new_state(seed=0), moves=12)
        moves, env = start.record()["moves"], make("hununga")
        env.reset(seed=1, options={"state": start})
        assert play_randomly(env.game_state).record()["moves"][: len(moves)] == moves
        assert start.record()["moves"] == moves


class TestNothingHiddenLeaks:
    def test_two_deals_that_differ_only_in_anothers_card_look_alike(self):
        game, sights, wholes = mz.load_game("bluff"), [], []
        for secret in (1, 4):
            state = play(game.new_state(manual_chance=True), f"deal 2; deal {secret}")
            env = mz.aec_env(game, render_mode="ansi")
            env.reset(seed=0, options={"state": state})
            view = env.game_state.view()
            moves = [mz.load_agent("random", game, seed).act(view) for seed in range(9)]
            sample = str(view.sample_state(0))
            sights.append(repr((env.last(), env.render(), view.history(), sample, moves)))
            wholes.append(env.state().tolist())
        assert sights[0] == sights[1]
        assert wholes[0] != wholes[1]  # a centralised critic does see it


class TestRegistries:
    @every_game
    def test_gymnasium(self, name):
        env = gymnasium.make(f"meeplezoo/{name}-v0", render_mode="ansi", seat=1)
        env.reset(seed=0)
        assert "You are player_1" in env.render()

    @every_game
    @pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
    def test_pettingzoo(self, name):
        env = pettingzoo.make("aec", f"meeplezoo/{name}-v0", render_mode="ansi")
        env.reset(seed=0)
        assert env.render() == env.unwrapped.game_state.view().text()

    def test_a_game_from_outside_is_registered_too(self):
        assert gymnasium.make("meeplezoo/bluff-v0", players=4).unwrapped.game.players == 4


# That weights are plain arrays is tested in tests/agents/networks/test_policy_files.py.
