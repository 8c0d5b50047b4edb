"""`analyze`, `analyze_batch` and `act_games`, which every built-in agent has."""

import numpy as np
import pytest

import meeplezoo as mz

from helpers import play_randomly, random_states

NAMES = ["random", "heuristic", "ppo", "ppo:greedy=true", "mcts:simulations=20", "search_agent"]
each_agent = pytest.mark.parametrize("name", NAMES)


def load(name, seed=0):
    def even(observations, masks):
        return np.zeros(masks.shape), np.zeros((len(masks), 2))

    if name == "search_agent":
        return mz.search_agent(even, simulations=20, seed=seed)
    return mz.load_agent(name, "hununga", seed)


@pytest.fixture
def states(hununga):
    return [state.clone() for state in random_states(hununga, games=1) if not state.is_over]


@pytest.fixture
def views(states):
    return [state.view() for state in states]


@each_agent
def test_the_probabilities_are_of_legal_actions_and_cover_the_agents_move(name, views):
    probabilities = load(name).analyze_batch(views).probabilities
    masks = np.array([view.action_mask for view in views])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert not probabilities[masks == 0].any()
    assert probabilities[np.arange(len(views)), load(name).act_batch(views)].all()


@each_agent
def test_a_batch_has_a_row_for_each_view(name, views):
    agent, rows = load(name), list(load(name).analyze_batch(views[:6]))
    assert len(rows) == 6
    for row, view in zip(rows, views, strict=False):
        for field, array in vars(agent.analyze(view)).items():
            if array is None:
                assert getattr(row, field) is None
            else:
                np.testing.assert_allclose(getattr(row, field), array, atol=1e-5)
    assert len(agent.analyze_batch([])) == 0


@pytest.mark.parametrize("name", ["random", "heuristic", "ppo"])
def test_without_a_search_the_agent_draws_from_the_probabilities(name, views):
    analysis = load(name).analyze(views[0])
    counts = np.bincount(load(name).act_batch([views[0]] * 4000), minlength=329)
    assert counts / 4000 == pytest.approx(analysis.probabilities, abs=0.03)
    assert (analysis.values, analysis.action_values, analysis.visits) == (None, None, None)


@pytest.mark.parametrize("name", ["mcts:simulations=20", "search_agent"])
def test_a_search_plays_its_most_probable_action_and_values_what_it_visited(name, views):
    analysis, moves = load(name).analyze_batch(views), load(name).act_batch(views)
    rows, seats = np.arange(len(views)), [view.seat for view in views]
    assert analysis.probabilities.argmax(axis=1).tolist() == moves.tolist()
    assert (np.isnan(analysis.action_values) == (analysis.visits == 0)).all()
    assert analysis.visits.sum(axis=1).max() <= 20
    assert analysis.action_values[rows, moves] == pytest.approx(analysis.values[rows, seats])
    assert analysis.values.sum(axis=1) == pytest.approx(0, abs=1e-9)


def test_values_are_by_seat_number_whoever_is_to_move(hununga):
    agent, state, last_views = load("heuristic"), hununga.new_state(seed=0), {}
    while not state.is_over:
        last_views[state.player] = state.view()
        state.apply(agent.act(state.view()) if state.player == 1 else state.legal_actions()[0])
    values = load("mcts:simulations=50").analyze_batch(last_views.values()).values
    assert np.sign(values).tolist() == [state.returns.tolist()] * 2


@each_agent
def test_act_games_plays_as_act_batch_and_skips_rows_where_no_seat_moves(name, hununga, states):
    idle = [hununga.new_state(manual_chance=True), play_randomly(hununga.new_state(0))]
    actions = load(name).act_games(hununga.batch([idle[0], *states, idle[1]]))
    expected = load(name).act_batch(state.view() for state in states)
    assert actions.tolist() == [-1, *expected, -1]
    assert load(name).act_games(hununga.batch(idle)).tolist() == [-1, -1]


@pytest.mark.parametrize("name", ["heuristic", "ppo", "mcts:simulations=10"])
def test_act_games_reads_no_secret_and_no_future_die(name):
    game = mz.load_game("wiraqocha", players=3)
    games = game.batch(play_randomly(game.new_state(seed), seed, 300) for seed in range(20))
    ours, twins = (mz.load_agent(name, game, 0).act_games(one) for one in (games, games.sample()))
    assert ours.tolist() == twins.tolist()


def test_wrong_arguments_are_refused(states):
    agent = load("random")
    with pytest.raises(ValueError, match="expected a GameBatch"):
        agent.act_games(states)
    with pytest.raises(ValueError, match="agents act on a View"):
        agent.analyze(states[0])
    with pytest.raises(mz.IllegalActionError, match="player_1 is not to move"):
        agent.analyze(states[0].view(1))
    with pytest.raises(TypeError, match="the analysis of one view"):
        agent.analyze(states[0].view())[0]
