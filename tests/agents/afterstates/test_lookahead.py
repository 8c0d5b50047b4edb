import copy
import pickle

import numpy as np
import pytest
from climb import random_weights, saved, value_by_hand

import meeplezoo as mz
from meeplezoo.agents.luck import judge_for
from meeplezoo.envs.core.built_in_agent import LoneDecision
from meeplezoo.training.tournaments.checksums import checksum

import backgammon  # noqa: F401 (registers the game)
import toys  # noqa: F401
from helpers import play, run_python


def agent_of(folder, game, encoder="flat", **options):
    weights = random_weights(game, encoder)
    return mz.load_agent(saved(folder, game, weights, encoder), game, 0, **options), weights


def decisions_of(game, count, every=1):
    """States whose dice are manual, so that a move can be played up to its roll."""
    generator, state, found = np.random.default_rng(0), game.new_state(manual_chance=True), []
    while len(found) < count * every:
        if state.is_over:
            state = game.new_state(manual_chance=True)
        if state.player >= 0:
            found.append(state.clone())
            state.apply(generator.choice(state.legal_actions()))
        else:
            state.apply(generator.choice([outcome for outcome, _ in state.chance_outcomes()]))
    return found[::every]


def best_by_hand(weights, state, action, encoder, ends=lambda _: False):
    seat, after = state.player, state.clone()
    after.apply(action)
    if after.player != seat or ends(after):
        return value_by_hand(weights, after, seat, encoder)
    return max(best_by_hand(weights, after, one, encoder, ends) for one in after.legal_actions())


def assert_plays_as_by_hand(folder, game, states, encoder="flat"):
    agent, weights = agent_of(folder, game, encoder)
    for state in states:
        analysis, legal = agent.analyze(state.view()), state.legal_actions()
        worth, outcomes = np.transpose(
            [best_by_hand(weights, state, one, encoder) for one in legal]
        )
        assert analysis.action_values[legal] == pytest.approx(outcomes, abs=1e-4)
        assert np.isnan(np.delete(analysis.action_values, legal)).all()
        chosen = legal.index(agent.act(state.view()))
        assert worth[chosen] == pytest.approx(worth.max(), abs=1e-4)
        assert analysis.probabilities[legal[chosen]] == 1
        assert analysis.values[state.player] == pytest.approx(outcomes[chosen], abs=1e-4)
        assert analysis.values.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("players", [2, 3])
def test_each_action_is_worth_the_best_end_of_its_move(tmp_path, players):
    """Four steps reach most positions in several orders."""
    game = mz.load_game("climb", players=players, steps=4)
    assert_plays_as_by_hand(tmp_path, game, decisions_of(game, 14))


def test_so_it_is_in_covenstead(tmp_path):
    game = mz.load_game("covenstead", players=3)
    assert_plays_as_by_hand(tmp_path, game, decisions_of(game, 5, every=35), "summary")


@pytest.mark.long
def test_so_it_is_in_backgammon(tmp_path):
    game = mz.load_game("backgammon")
    assert_plays_as_by_hand(tmp_path, game, decisions_of(game, 8, every=13), "summary")


def test_a_turn_of_two_moves_is_trained_a_move_at_a_time_and_played_as_a_whole(tmp_path):
    game = mz.load_game("climb", steps=2, halves=True)
    (agent, weights), state = agent_of(tmp_path, game), game.new_state(manual_chance=True)
    for followed, ends in ((0, lambda _: True), (3, lambda _: False)):
        plans = agent.plan(LoneDecision(state.view()), followed=followed, rates_each=True)
        outcomes = [best_by_hand(weights, state, one, "flat", ends)[1] for one in range(3)]
        assert plans.outcomes[0] == pytest.approx(outcomes, abs=1e-5)
        assert plans.forced[0] == 0


@pytest.mark.parametrize("steps", [150, 10**6])
def test_a_move_with_too_many_continuations_is_pruned(tmp_path, steps):
    game = mz.load_game("climb", steps=steps)
    weights = {name: 0 * values for name, values in random_weights(game).items()}
    weights["scales"][:], weights["direct.weight"][3, 2] = 1, steps  # a gain for the last peg
    agent, view = mz.load_agent(saved(tmp_path, game, weights), game), game.new_state(0).view()
    assert agent.plan(LoneDecision(view)).is_pruned[0]
    assert agent.act(view) == 2
    assert not np.isnan(agent.analyze(view).action_values).any()


class TestSecrets:
    def test_a_guess_is_worth_its_chance_whatever_the_card(self, tmp_path):
        game, values = mz.load_game("guess"), []
        for card in range(4):
            state = game.new_state(manual_chance=True)
            state.apply(1)
            state.apply(card)
            analysis = agent_of(tmp_path, game)[0].analyze_batch([state.view()] * 100)
            values.append(analysis.action_values)
        assert all((one == values[0]).all() for one in values)
        assert values[0].mean(axis=0) == pytest.approx([-0.5] * 4, abs=0.07)
        assert values[0].std() < 0.3  # one sample of the card would give 0.87

    @pytest.mark.long
    @pytest.mark.parametrize("simulations", [0, 4])
    def test_nothing_that_it_thinks_depends_on_them(self, tmp_path, simulations):
        game = mz.load_game("wiraqocha", players=3)
        views = [state.view() for state in decisions_of(game, 4, every=90)]

        def thoughts(views):
            agent = agent_of(tmp_path, game, simulations=simulations)[0]
            return agent.analyze_batch(views).action_values.tobytes()

        assert thoughts(views) == thoughts([view.sample_state(seed=9).view() for view in views])


class TestSearch:
    def test_it_solves_a_last_turn_that_the_network_misjudges(self, tmp_path):
        game = mz.load_game("climb", steps=1, rounds=4)
        state = game.new_state(manual_chance=True)
        for move in (0, 0, 0, 0) * 2 + (1, 0, 1, 0, 2, 0):
            state.apply(move)
        # player_0 has ended on -2. With (-1, 1, 0), player_1 wins unless its first peg drops to -2.
        assert state.position.pegs[:2].tolist() == [[-2, 1, 1], [-1, 1, 0]]
        weights = {name: 0 * values for name, values in random_weights(game).items()}
        weights["scales"][0], weights["direct.weight"][3, 1] = 1, 0.05
        path = saved(tmp_path, game, weights)
        assert mz.load_agent(path, game).act(state.view()) == 1
        analysis = mz.load_agent(path, game, 0, simulations=300).analyze(state.view())
        assert analysis.probabilities.argmax() == 0
        assert analysis.action_values == pytest.approx([1, 2 / 3, 2 / 3], abs=0.04)
        assert analysis.values == pytest.approx([-1, 1])

    def test_the_same_seed_gives_the_same_analysis(self, tmp_path):
        game = mz.load_game("climb", players=3)
        views = [state.view() for state in decisions_of(game, 6)]
        first, second = (
            agent_of(tmp_path, game, simulations=40)[0].analyze_batch(views) for _ in range(2)
        )
        assert first.action_values.tobytes() == second.action_values.tobytes()
        assert 0 < first.visits.sum(axis=1).max() <= 40


class TestFiles:
    def test_it_plays_searches_and_judges_luck_without_torch(self, tmp_path):
        game = mz.load_game("climb")
        path = saved(tmp_path, game, random_weights(game))
        code = f"""
import sys; sys.modules["torch"] = None
import climb, meeplezoo as mz
result = mz.tournament("climb", [r"{path}", r"{path}:simulations=8"], games=4, luck=r"{path}")
print(len(result.ratings))"""
        assert run_python("-c", code).stdout == "2\n"
        assert judge_for(path, game).name == str(path)

    def test_copies_play_alike_and_a_checksum_tells_agents_apart(self, tmp_path):
        game = mz.load_game("climb")
        (agent, weights), view = agent_of(tmp_path, game), game.new_state(0).view()
        for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
            assert (twin.analyze(view).values == agent.analyze(view).values).all()
            assert checksum(twin) == checksum(agent)
        others = [agent_of(tmp_path, game, simulations=count)[0] for count in (4, 8)]
        weights["scales"][1] *= 2
        others.append(mz.load_agent(saved(tmp_path, game, weights), game))
        assert len(set(map(checksum, [agent, *others]))) == 4

    def test_it_plays_only_at_the_tables_of_its_training(self, tmp_path):
        two, three = (mz.load_game("climb", players=count) for count in (2, 3))
        for simulations in (0, 4):
            with pytest.raises(ValueError, match="has values for 2 players and not for 3"):
                agent_of(tmp_path, two, simulations=simulations)[0].act(three.new_state(0).view())
        with pytest.raises(ValueError, match=r"values.npz' has values for 2 players and not for 3"):
            mz.load_agent(tmp_path / "values.npz", three)

    @pytest.mark.parametrize(
        ("name", "values", "message"),
        [
            ("layers.1.weight", np.zeros((9, 71)), "layers.1 does not fit"),
            ("layers.0.weight", np.zeros((70, 12)), "layers.0 does not fit"),
            ("direct.weight", np.zeros((7, 12)), "direct.weight do not fit"),
            ("layers.2.bias", np.full(7, np.nan), "out of range"),
            ("scales", np.zeros(3), "'scales' belongs to no layer"),
            ("more", np.zeros(3), "'more' belongs to no layer"),
        ],
    )
    def test_a_damaged_file_is_refused(self, tmp_path, name, values, message):
        game = mz.load_game("climb")
        path = saved(tmp_path, game, random_weights(game) | {name: values.astype(np.float32)})
        with pytest.raises(ValueError, match=f"is damaged: .*{message}"):
            mz.load_agent(path, game)

    def test_weights_that_overflow_are_an_error(self, tmp_path):
        game = mz.load_game("climb")
        weights = {name: values * 1e30 for name, values in random_weights(game).items()}
        agent = mz.load_agent(saved(tmp_path, game, weights), game)
        with pytest.raises(ValueError, match="NaN or infinity"):
            agent.act(play(game.new_state(0), "peg 0").view())
