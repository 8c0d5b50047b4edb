"""A game's payoff reaches every environment, agent, trainer and result."""

import csv
import dataclasses
import json

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo import envs
from meeplezoo.envs import CHANCE, compiled
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.testing import ContractError, check_game
from meeplezoo.play.review import review
from meeplezoo.training.reporting.shares import mean_payoff
from meeplezoo.training.tournaments.results import payoffs

import leduc  # noqa: F401 (registers the game)
from helpers import play

# Wager: seat 0 chooses. "safe" wins 1 three times in four, and else loses 5, which is -0.5 a game.
# "bold" wins 20 one time in four, and else loses 2, which is +3.5. The other seats share the rest.
SAFE, BOLD = range(2)


class Position(envs.BasePosition):
    choice: int
    gain: int


class Config(envs.BaseConfig):
    unit: int


@compiled
def start(pos, config):
    pos.player = 0


@compiled
def mark_legal(pos, config, mask):
    mask[SAFE], mask[BOLD] = 1, pos.player == 0


@compiled
def apply(pos, config, move):
    if pos.player == CHANCE:
        pos.gain = ((1, -5), (-2, 20))[pos.choice][int(move == 0)]
        envs.finish(pos, 1 if pos.gain > 0 else 2)
    elif pos.player == 0:
        pos.choice, pos.player, pos.turn = move, 1, 1
    else:
        pos.player = CHANCE


@compiled
def payoff(pos, config, seat):
    return config.unit * pos.gain * (1 if seat == 0 else -1 / (config.players - 1))


@compiled
def write(pos, config, seat, out):
    out[min(seat, 1)], out[2] = 1, pos.choice


WAGER = envs.GameDefinition(
    name="wager",
    summary="Win often, or win much.",
    rules_text="Choose.",
    players=range(2, 4),
    position=Position,
    config=Config,
    options={"unit": envs.whole_number(1, 1, 1000), "max_turns": envs.turn_limit(9)},
    num_actions=2,
    num_outcomes=4,
    start=start,
    mark_legal=mark_legal,
    apply=apply,
    payoff=payoff,
    payoff_bounds=lambda config: (-20 * config.unit, 20 * config.unit),
    encodings={"flat": envs.Encoding(write=write, fields=lambda config: {"all": 3})},
    action_name=lambda pos, config, seat, action: ("safe", "bold")[action],
    text=lambda pos, config, seat: "",
)
mz.register_game(WAGER)


def always(action):
    return mz.policy_agent(lambda _, masks: masks * (np.arange(2) == action), greedy=True)


def test_a_hand_pays_its_pot():
    state = mz.load_game("leduc").new_state(manual_chance=True)
    play(state, "deal Js; deal Ks; raise; raise; call; deal Jh; check; raise")
    assert not state.returns.any()
    assert play(state.clone(), "fold").returns.tolist() == [-5, 5]
    assert play(state, "call").returns.tolist() == [9, -9]
    assert "game over: player_0 won 9." in str(state)


def test_a_forfeit_costs_the_most_that_can_be_lost():
    state = mz.load_game("wager", players=3, unit=2).new_state(0)
    state.forfeit()
    assert state.returns.tolist() == [-40, 20, 20]
    assert (state.game.payoff_bounds, state.game.stake) == ((-40, 40), 40)


def test_a_game_that_is_cut_off_pays_nothing():
    state = play(mz.load_game("wager", max_turns=1).new_state(0), "bold")
    assert (state.truncated, state.returns.tolist()) == (True, [0, 0])


def test_a_game_without_stakes_has_a_stake_of_one(hununga):
    assert (hununga.has_stakes, hununga.payoff_bounds, hununga.stake) == (False, (-1, 1), 1)


def test_every_environment_pays_it():
    aec, gym, parallel = mz.aec_env("wager"), mz.gym_env("wager", seat=0), mz.parallel_env("wager")
    text, seen = mz.text_env("wager", seat=0), []
    for seed in range(30):
        for env in (aec, gym, parallel, text):
            env.reset(seed=seed)
        aec.step(BOLD), aec.step(SAFE)
        parallel.step({"player_0": BOLD, "player_1": SAFE})
        paid = parallel.step({"player_0": SAFE, "player_1": SAFE})[1]
        seen.append([aec.last()[1], gym.step(BOLD)[1], paid["player_0"], text.step("bold")[1]])
    vector, batch = mz.vector_env("wager", 64, seat=0), mz.batch_env("wager", 64, seed=0)
    vector.reset(seed=0), batch.reset(), batch.step(np.full(64, BOLD))
    step = batch.step(np.full(64, SAFE))
    many = [vector.step(np.full(64, BOLD))[1], step.rewards[:, 0], -step.returns[:, 1]]
    assert all(set(rewards) == {-2, 20} for rewards in [*zip(*seen, strict=True), *many])
    assert set(aec.game.playouts(99, seed=0).returns[:, 0]) == {-5, -2, 1, 20}


def test_one_batch_has_one_stake():
    with pytest.raises(ValueError, match="payoff_bounds must be the same in one batch"):
        mz.batch_env("wager", 4, option_sets=[{"unit": 1}, {"unit": 2}])


@pytest.mark.parametrize("unit", [1, 1000])
def test_both_searches_play_for_the_payoff_and_give_it_as_their_values(unit):
    view = mz.load_game("wager", unit=unit).new_state(0).view()
    blind = mz.search_agent(
        lambda _, masks: (np.zeros(masks.shape), np.zeros((len(masks), 2))),
        simulations=4000,
        seed=0,
    )
    for agent in (mz.load_agent("mcts:simulations=4000", view.game, 0), blind):
        analysis = agent.analyze(view)
        assert agent.act(view) == BOLD
        assert analysis.action_values / unit == pytest.approx([-0.5, 3.5], abs=0.6)
        assert analysis.values / unit == pytest.approx([3.5, -3.5], abs=0.6)


def test_an_evaluation_is_the_expected_payoff():
    mz.register_game(dataclasses.replace(WAGER, name="judged_wager"))
    mz.agents.register_evaluation("judged_wager", lambda pos, config, seat: 7.0 - 9 * pos.choice)
    view = mz.load_game("judged_wager").new_state(0).view()
    analysis = mz.load_agent("mcts", view.game, 0).analyze(view)
    assert analysis.action_values == pytest.approx([7, -2])


@pytest.mark.parametrize("algorithm", ["ppo", "selfplay"])
def test_both_trainers_learn_the_payoff_at_any_scale_and_keep_the_best_by_it(algorithm, tmp_path):
    pytest.importorskip("sb3_contrib")
    game = mz.load_game("wager", unit=1000)
    settings = {"steps": 60_000, "num_envs": 256, "batch_size": 512, "evaluations": 3}
    path = mz.training.train(game, algorithm=algorithm, out=tmp_path, progress=False, **settings)
    analysis = mz.load_agent(path, game).analyze(game.new_state(0).view())
    assert analysis.probabilities[BOLD] > 0.9
    if algorithm == "selfplay":
        assert analysis.values == pytest.approx([3500, -3500], abs=700)
    last = list(csv.DictReader((tmp_path / "curve.csv").read_text().splitlines()))[-1]
    assert float(last["payoff_low"]) < 1000 < float(last["payoff_high"])  # (3500 - 1500) / 2
    assert "mean payoff" in (tmp_path / "curve.svg").read_text("utf-8")


def test_the_best_policy_is_the_one_that_wins_most_and_not_most_often(tmp_path):
    torch = pytest.importorskip("torch")

    def bold_and_then_safe(run):
        for progress in run.updates():
            run.games.step(run.network(run.games.decisions()).policy.sample())
            run.network.head[0].bias.data[:] = torch.tensor([9.0, -9.0]) * (1 if progress else -1)

    settings = {"steps": 32, "num_envs": 16, "rollout_steps": 1, "evaluation_games": 2000}
    path = mz.training.train("wager", algorithm=bold_and_then_safe, out=tmp_path, **settings)
    first, last = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    assert float(first["win_share"]) < float(last["win_share"])
    assert mz.load_agent(path, "wager").act(mz.load_game("wager").new_state(0).view()) == BOLD


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    folder, entrants = tmp_path_factory.mktemp("t"), {"safe": always(SAFE), "bold": always(BOLD)}
    return mz.tournament("wager", entrants, games=4000, seed=0, out=folder), folder


def test_a_tournament_ranks_by_the_mean_payoff(ranked):
    result, folder = ranked
    (bold, safe), (pair,) = result.ratings, result.pairwise
    paid = [row["return_0" if row["player_0"] == "bold" else "return_1"] for row in result.games]
    assert (bold["name"], bold["win_share"] < 0.3, pair["significant"]) == ("bold", True, True)
    assert bold["rating"] == bold["payoff"] == pair["payoff"] == -safe["payoff"]
    assert bold["payoff"] == pytest.approx(np.mean(paid))
    assert bold["payoff_low"] < 2 < bold["payoff_high"]
    assert pair["difference"] == pytest.approx(2 * bold["payoff"])
    assert f"{bold['payoff']:+.2f}" in str(result)
    assert "Payoff by seat" in (folder / "report.html").read_text("utf-8")
    assert json.loads((folder / "results.json").read_bytes())["ratings"] == result.ratings
    assert mz.training.load_tournament(folder, anchor="bold").ratings[0]["rating"] == 0


def test_a_challenger_is_not_ranked_first_for_beating_the_weak():
    """Its own mean is the highest here, since only it meets the agent that always loses."""
    entrants = {"middle": "random", "bold": always(BOLD), "broken": Broken()}
    result = mz.tournament("wager", entrants, games=4000, seed=0, challenger="middle")
    assert [row["name"] for row in result.ratings] == ["bold", "middle", "broken"]
    assert max(result.ratings, key=lambda row: row["payoff"])["name"] == "middle"


class Broken:
    def act(self, view):
        return 7


def test_a_forfeit_never_pays_an_entrant_with_several_seats():
    seating, returns = np.array([[0, 0, 1], [0, 0, 1]]), np.array([[-20, 10, 10], [-2, 1, 1]])
    counted = payoffs.counted_payoffs(seating, returns, offenders=np.array([0, -1]))
    assert counted.tolist() == [[-20, -20, 10], [-2, 1, 1]]


@pytest.mark.parametrize(("seats", "rotations"), [(2, 20), (2, 400), (3, 400)])
def test_the_intervals_hold_the_truth_though_large_pots_are_rare(seats, rotations):
    generator, held = np.random.default_rng(0), []
    seating = np.tile((np.arange(seats) + np.arange(seats)[:, None]) % seats, (rotations, 1))
    shares = np.where(seating == 0, 1, -1 / (seats - 1))
    for _ in range(1000):
        pots = generator.choice([-1, 1, 20], (rotations, 1), p=[0.6, 0.35, 0.05])  # 0.75 each
        found = payoffs.means(seats, seating, pots.repeat(seats, axis=0) * shares, 20)
        lead, alone = found.difference(0, 1), mean_payoff(pots, 20)
        truths = ((found.rating(0), 0.75), (lead, 0.75 * seats / (seats - 1)), (alone, 0.75))
        held.append([one.low <= truth <= one.high for one, truth in truths])
    assert np.mean(held, axis=0).min() > 0.93
    assert rotations < 400 or np.mean(held, axis=0).max() < 0.975


def test_a_dataset_holds_the_payoffs(ranked):
    assert set(mz.training.dataset(ranked[1]).returns) == {-20, -5, -2, -1, 1, 2, 5, 20}


def test_an_analysed_replay_shows_payoffs_and_not_chances():
    end = play(mz.load_game("wager").new_state(manual_chance=True), "safe; safe; outcome 0")
    found = review(end, mz.load_agent("mcts:simulations=2000", end.game, 0), None, lambda: None)
    assert (found["stake"], found["chances"][-1]) == (20, [-5, 5])
    assert found["chances"][:2] == [[3.5, -3.5], [-0.5, 0.5]]
    assert found["sums"] == {"luck": [-4.5, 4.5], "own": [-4, 0], "others": [0, 4]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"payoff": None}, "needs both payoff and payoff_bounds"),
        ({"payoff_bounds": None}, "needs both payoff and payoff_bounds"),
        ({"payoff": lambda pos, seat: 0}, r"payoff must be a function of \(pos, config, seat\)"),
        ({"payoff_bounds": 20}, "a number below zero and one above"),
        ({"payoff_bounds": (0, 20)}, "a number below zero and one above"),
        ({"payoff_bounds": (-20, np.inf)}, "each within 16,777,216"),
    ],
)
def test_half_a_payoff_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        mz.register_game(dataclasses.replace(WAGER, name="half", **change))


@pytest.mark.parametrize(
    ("change", "checked", "played"),
    [
        ({"payoff_bounds": (-5, 5)}, "from -5 to 5, as payoff_bounds says, not 20", "outside"),
        ({"payoff": lambda pos, config, seat: pos.gain}, "must sum to zero, unlike", "sum to zero"),
    ],
)
def test_a_wrong_payoff_is_an_error_and_never_a_result(change, checked, played):
    game = Game(dataclasses.replace(WAGER, **change), {})
    with pytest.raises(ContractError, match=checked):
        check_game(game)
    with pytest.raises(ValueError, match=played):
        game.playouts(100, seed=0)


class TestOpenSpiel:
    @pytest.fixture
    def as_policy(self):
        pytest.importorskip("pyspiel")
        from meeplezoo.openspiel import as_policy

        return as_policy

    def test_it_knows_the_bounds_and_the_exact_values(self, as_policy):
        from open_spiel.python.algorithms import expected_game_score, exploitability

        policy = as_policy("random", "wager")
        opening = policy.game.new_initial_state()
        assert (policy.game.min_utility(), policy.game.max_utility()) == (-20, 20)
        assert expected_game_score.policy_value(opening, [policy] * 2).tolist() == [1.5, -1.5]
        assert exploitability.nash_conv(policy.game, policy) == 2

    def test_a_search_has_the_policy_that_it_plays(self, as_policy):
        policy = as_policy("mcts:simulations=2000", "wager", samples=5)
        assert policy.action_probabilities(policy.game.new_initial_state()) == {SAFE: 0, BOLD: 1}

    def test_any_agent_is_sampled_once_for_each_information_state(self, as_policy):
        class Coin:
            def reset(self, seed):
                self.generator = np.random.default_rng(seed)

            def act(self, view):
                return int(self.generator.random() < 0.3) + 1

        policy = as_policy(Coin(), "leduc", samples=1000)
        dealt = policy.game.new_initial_state().child(0)
        one, other = (policy.action_probabilities(dealt.child(card)) for card in (1, 5))
        assert one == other == pytest.approx({1: 0.7, 2: 0.3}, abs=0.05)

    def test_other_games_and_illegal_actions_are_refused(self, as_policy):
        import pyspiel

        theirs, broken = pyspiel.load_game("leduc_poker"), as_policy(Broken(), "wager")
        with pytest.raises(ValueError, match="takes a game's name, a Game, or OpenSpiel's"):
            as_policy("random", theirs)
        with pytest.raises(ValueError, match="this policy is for meeplezoo_wager"):
            broken.action_probabilities(theirs.new_initial_state())
        with pytest.raises(mz.IllegalActionError):
            broken.action_probabilities(broken.game.new_initial_state())
