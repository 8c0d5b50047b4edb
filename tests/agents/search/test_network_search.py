import pickle

import gymnasium
import numpy as np
import pytest
import race

import meeplezoo as mz

from catalogue import SHOWCASES
from helpers import ROOT, play, play_randomly, run_python


def knows_nothing(observations, masks):
    return np.zeros(masks.shape), np.zeros((len(masks), 5))


def arbitrary(observations, masks):
    """Its answers change with every number that it is shown, as a network's do."""
    flat = observations.reshape(len(masks), -1).astype(np.float64)
    phases = (flat * np.cos(np.arange(flat.shape[1]))).sum(axis=1, keepdims=True)
    return np.sin(phases * np.arange(1, masks.shape[1] + 1)), np.sin(phases * np.arange(1, 6)) / 2


def knows_race(observations, masks):
    """The true values, and no opinion on the moves."""
    known = {}
    states = [race.position(round(9 * left), rolled[:2]) for left, *rolled in observations]
    return np.zeros(masks.shape), np.array([race.solve(state, known) for state in states])


def views_of(name, count=10):
    game = mz.load_game(name, **SHOWCASES[name])
    views = [play_randomly(game.new_state(seed), seed, 30 + seed).view() for seed in range(count)]
    return [view for view in views if view.legal_actions()]


class TestOnASolvedGame:
    def test_with_no_knowledge_and_a_large_budget_it_plays_perfectly(self):
        agent = mz.search_agent(knows_nothing, simulations=20_000, seed=0)
        assert race.mistakes(agent).max() < 1e-9

    def test_true_values_make_a_small_budget_enough(self):
        blind, informed = (
            race.mistakes(mz.search_agent(fn, simulations=24, seed=0)).mean()
            for fn in (knows_nothing, knows_race)
        )
        assert informed < blind / 3

    def test_its_values_approach_the_true_ones(self):
        states, known = race.every_position(), {}
        agent = mz.search_agent(knows_nothing, simulations=20_000, seed=0)
        values = agent.analyze_batch(state.view() for state in states).values
        assert values == pytest.approx(
            np.array([race.solve(one, known) for one in states]), abs=0.1
        )

    def test_each_of_three_seats_plays_for_itself(self):
        # Whatever it takes, the next seat wins. Only the roll can take all three.
        view = race.position(3, (0, 1, 1)).view()
        analysis = mz.search_agent(knows_nothing, simulations=2000, seed=0).analyze(view)
        assert analysis.probabilities.argmax() == race.ROLL
        assert analysis.values == pytest.approx([1 / 2, 0, -1 / 2], abs=0.08)
        assert analysis.action_values == pytest.approx([-1 / 2, -1 / 2, 1 / 2], abs=0.1)

    def test_the_luck_of_a_roll_hardly_moves_its_value(self):
        view = race.position(3, (0, 1)).view()
        agent = mz.search_agent(knows_race, simulations=96, seed=0)
        rolling = agent.analyze_batch([view] * 20).action_values[:, race.ROLL]
        assert rolling.std() < 0.07  # with independent dice it would be about 0.15

    def test_where_the_values_are_equal_the_priors_decide(self):
        def likes_two(observations, masks):
            return np.tile([0, 1.0, 0], (len(masks), 1)), np.zeros((len(masks), 2))

        view = race.position(9).view()
        assert mz.search_agent(likes_two, simulations=4, seed=0).act(view) == race.TAKE_TWO


@pytest.mark.long
def test_luck_in_its_simulations_does_not_spoil_perfect_play_at_pig():
    code = f"""
import sys; sys.path.append({str(ROOT / "benchmarks")!r})
import numpy as np, meeplezoo as mz, perfect_pig
wins = perfect_pig.solve(100)[0]

def chances(observations):
    mine, theirs, at_risk = np.rint(observations[:, [0, 1, 4]] * 100).astype(int).T
    faces = sum(wins[mine, theirs, np.minimum(at_risk + face, 100)] for face in range(2, 7))
    holding = 1 - wins[theirs, np.minimum(mine + at_risk, 99), 0] * (mine + at_risk < 100)
    return np.stack([(1 - wins[theirs, mine, 0] + faces) / 6, holding], axis=1)

def perfect(observations, masks):
    both = chances(observations)
    return 300 * both, np.outer(2 * both.max(axis=1) - 1, [1, -1])

agent, game, lost = mz.search_agent(perfect, seed=0), mz.load_game("pig", goal=100), 0
games = game.batch([game.new_state(seed) for seed in range(100)])
while len(games := games.take(np.flatnonzero(~games.is_over))):
    both, actions = chances(games.observe()), agent.act_games(games)
    lost += (both.max(axis=1) - both[np.arange(len(games)), actions]).sum()
    games.apply(actions)
print(lost / 200)"""
    # The chance to win that a seat gives away in a game. Plain means of plain dice lose 0.02.
    assert float(run_python("-c", code).stdout) < 0.007


class TestSecrets:
    @pytest.mark.parametrize("name", SHOWCASES)
    def test_all_that_it_sees_and_thinks_owes_nothing_to_them_or_to_future_dice(self, name):
        def thoughts(views):
            seen = []

            def watched(observations, masks):
                seen.append(observations.tobytes())
                return arbitrary(observations, masks)

            analysis = mz.search_agent(watched, simulations=24, seed=0).analyze_batch(views)
            return seen, [array.tobytes() for array in vars(analysis).values()]

        views = views_of(name)
        assert thoughts(views) == thoughts([view.sample_state(seed=99).view() for view in views])

    def test_it_does_not_count_on_knowing_one_that_is_yet_to_be_dealt(self):
        view = mz.load_game("guess").new_state(0).view()
        agent = mz.search_agent(knows_nothing, simulations=400, seed=0)
        assert agent.act_batch([view] * 20).tolist() == [0] * 20

    @pytest.mark.parametrize("players", [2, 5])
    def test_it_uses_its_own(self, players):
        game = mz.load_game("bluff", players=players)
        for card, call in ((1, "low"), (4, "high")):
            deals = [f"deal {card}", *["deal 2"] * (players - 1)]
            view = play(game.new_state(manual_chance=True), *deals).view()
            action = mz.search_agent(knows_nothing, simulations=400, seed=0).act(view)
            assert view.action_name(action) == call


class FlatInPython:
    """It also replays each view's history, which must lead to the position that it is shown."""

    def __init__(self, game):
        self.space = gymnasium.spaces.Box(-np.inf, np.inf, game.observation_space.shape)
        self.longest_history = 0

    def __call__(self, view):
        self.longest_history = max(self.longest_history, len(view.history()))
        return view.observation()


@pytest.mark.parametrize("name", ["hununga", "wiraqocha"])
def test_an_encoder_in_python_is_shown_the_same_positions_with_their_histories(name):
    views = views_of(name, count=3)
    encoder = FlatInPython(views[0].game)
    ours, theirs = (
        mz.search_agent(arbitrary, one, simulations=16, seed=0).analyze_batch(views)
        for one in ("flat", encoder)
    )
    np.testing.assert_array_equal(ours.action_values, theirs.action_values)
    assert encoder.longest_history > max(len(view.history()) for view in views)


def test_leaves_of_many_games_and_simulations_are_evaluated_together():
    sizes = []

    def counted(observations, masks):
        sizes.append(len(masks))
        return arbitrary(observations, masks)

    views = [view for view in views_of("hununga", 30) if len(view.legal_actions()) > 3]
    mz.search_agent(counted, simulations=64, seed=0).act_batch(views)
    assert max(sizes) > 3 * len(views)


def test_alone_together_or_after_a_pickle_it_plays_the_same():
    views, agent = views_of("viginti"), mz.search_agent(arbitrary, simulations=20, seed=1)
    together = pickle.loads(pickle.dumps(agent)).act_batch(views)
    assert [agent.act(view) for view in views] == together.tolist()


def test_a_torch_module_needs_no_glue(hununga):
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(hununga.observation_space.shape[0], hununga.num_actions + 2)
    agent = mz.search_agent(lambda obs, _: layer(torch.as_tensor(obs)).split([329, 2], dim=1))
    view = hununga.new_state(0).view()
    assert agent.act(view) in view.legal_actions()


@pytest.mark.parametrize("extreme", [np.inf, 1e308])
def test_extreme_answers_still_give_legal_moves_and_probabilities(extreme):
    def answers(observations, masks):
        logits = np.where(np.arange(masks.shape[1]) % 2, extreme, -1e308) * np.ones(masks.shape)
        return logits, np.full((len(masks), 2), 2.5)

    views = views_of("hununga")
    analysis = mz.search_agent(answers, simulations=16, seed=0).analyze_batch(views)
    masks = np.array([view.action_mask for view in views])
    assert (analysis.probabilities * masks).sum(axis=1) == pytest.approx(1)
    assert np.abs(analysis.values).max() <= 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (np.zeros((1, 329)), "a pair of logits and values"),
        ((np.zeros((1, 329)), np.zeros(1)), r"values shaped \(1, 2\)"),
        ((np.zeros((1, 329)), np.zeros((1, 1))), "one for each seat"),
        ((np.zeros(329), np.zeros((1, 2))), r"logits shaped \(1, 329\)"),
        ((np.full((1, 329), np.nan), np.zeros((1, 2))), "NaN for a legal action"),
        ((np.zeros((1, 329)), np.full((1, 2), np.nan)), "NaN for a value"),
    ],
)
def test_a_bad_answer_is_named(hununga, answer, cause):
    with pytest.raises(ValueError, match=cause):
        mz.search_agent(lambda observations, masks: answer).act(hununga.new_state(0).view())


def test_bad_arguments(hununga):
    with pytest.raises(ValueError, match="takes a function of observations and masks"):
        mz.search_agent("policy.npz")
    with pytest.raises(ValueError, match="simulations must be a whole number from 1 to 1,000,000"):
        mz.search_agent(knows_nothing, simulations=0)
    with pytest.raises(ValueError, match="did you mean 'flat'"):
        mz.load_agent(mz.search_agent(knows_nothing, "flt"), hununga)


def test_in_a_tournament_a_function_that_raises_forfeits():
    agent = mz.search_agent(lambda observations, masks: 1 / 0)
    result = mz.tournament("hununga", {"mine": agent, "random": "random"}, games=4)
    assert {row["name"]: row["win_share"] for row in result.ratings} == {"mine": 0, "random": 1}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    pytest.importorskip("torch")
    settings = {"algorithm": "selfplay", "steps": 100_000, "evaluations": 1, "progress": False}
    return mz.training.train("hununga", out=tmp_path_factory.mktemp("run"), **settings)


class TestPolicyFiles:
    def test_a_search_beats_its_own_network(self, path):
        entrants = {"search": f"{path}:simulations=32", "alone": f"{path}:greedy=true"}
        best = mz.tournament("hununga", entrants, games=100).ratings[0]
        assert (best["name"], best["win_share"] > 0.6) == ("search", True)

    def test_no_simulations_is_the_network_alone(self, path):
        views = views_of("hununga")
        alone, plain = (
            mz.load_agent(spec, "hununga", 0).analyze_batch(views)
            for spec in (f"{path}:simulations=0", path)
        )
        assert alone.probabilities.tolist() == plain.probabilities.tolist()
        assert (alone.values.shape, alone.visits) == ((len(views), 2), None)

    def test_it_needs_no_torch(self, path):
        code = f"""
import sys; sys.modules["torch"] = None
import meeplezoo as mz
view = mz.load_game("hununga").new_state(0).view()
print(mz.load_agent({str(path)!r}, view.game, simulations=16).act(view) in view.legal_actions())"""
        assert run_python("-c", code).stdout == "True\n"

    def test_a_policy_without_values_is_refused(self, run_folder):
        with pytest.raises(ValueError, match="has no values, which a search needs"):
            mz.load_agent(f"{run_folder}/policy.npz:simulations=8", "hununga")


@pytest.mark.long
def test_it_keeps_within_its_arrays():
    code = """
import numpy as np, meeplezoo as mz, race
even = lambda observations, masks: (np.zeros(masks.shape), np.zeros((len(masks), 5)))
for game in ("bluff", "race"):
    for simulations in (1, 2, 3, 17, 3000):
        entrants = [mz.search_agent(even, simulations=simulations), "random"]
        mz.tournament(game, entrants, games=10, players=5, on_illegal="raise")
print("checked")"""
    assert run_python("-c", code, NUMBA_BOUNDSCHECK="1").stdout == "checked\n"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda masks: (masks, masks), r"must give values shaped \(1, 2\)"),
        (lambda masks: (masks, np.full((len(masks), 2), -40)), "from -1 to 1, not -40"),
        (lambda masks: (masks, np.full((len(masks), 2), np.inf)), "from -1 to 1, not inf"),
        (lambda masks: (np.where(masks, -np.inf, 0), np.zeros((len(masks), 2))), "-inf for every"),
    ],
)
def test_outputs_that_cannot_be_meant_are_refused(hununga, answer, message):
    agent = mz.search_agent(lambda observations, masks: answer(masks), simulations=2)
    with pytest.raises(ValueError, match=message):
        agent.analyze(hununga.new_state(0).view())


def test_noise_makes_a_search_that_learns_nothing_play_a_sample_of_its_policy(hununga):
    """With values that are all equal, the largest logit with its Gumbel noise wins."""
    views = [hununga.new_state(seed=0).view()] * 2000
    logits = np.linspace(0, 40, hununga.num_actions) % 3

    def network(observations, masks):
        return np.tile(logits, (len(masks), 1)), np.zeros((len(masks), 2))

    odds = np.exp(logits) * views[0].action_mask
    quiet, noisy = (mz.search_agent(network, simulations=4, noise=n, seed=0) for n in (0, 1))
    assert set(quiet.act_batch(views[:20])) == {odds.argmax()}
    shares = np.bincount(noisy.act_batch(views), minlength=len(odds)) / len(views)
    assert shares == pytest.approx(odds / odds.sum(), abs=0.025)
    assert noisy.analyze(views[0]).probabilities == pytest.approx(odds / odds.sum())


def test_with_noise_the_analysis_is_the_policy_improved_by_what_the_search_found(hununga):
    def network(observations, masks):
        value = np.sin(observations @ np.arange(observations.shape[1])) / 50
        return np.zeros(masks.shape), np.stack([value, -value], axis=1)

    view = hununga.new_state(seed=0).view()
    analysis = mz.search_agent(network, simulations=24, noise=1, seed=0).analyze(view)
    tried, legal = analysis.visits > 0, view.action_mask > 0
    values = np.where(tried, analysis.action_values, np.nanmean(analysis.action_values))
    odds = np.exp(3 * (50 + analysis.visits.max()) * values) * legal
    assert 1 < tried.sum() < legal.sum()
    assert analysis.probabilities == pytest.approx(odds / odds.sum())
    with pytest.raises(ValueError, match="noise must be a number from 0 to 100, not -1"):
        mz.search_agent(network, noise=-1)
