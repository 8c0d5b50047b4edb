import dataclasses

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.agents import register_evaluation
from meeplezoo.agents.search import agent as search_agent
from meeplezoo.envs import CHANCE, BasePosition, array, compiled, finish
from meeplezoo.envs.core.game import rules_of

from catalogue import SHOWCASES
from helpers import edited, play, play_randomly, pos_of, random_states, run_python
from toys import BLUFF

SHORT = {"wiraqocha": {"max_turns": 30}}

# Race: a pile of 9 to take 1 or 2 from, and whoever takes the last wins. Each seat may once "roll"
# instead: on 1 to 4 it takes 3, and on 5 or 6 it must move again.
TAKE_ONE, TAKE_TWO, ROLL = range(3)


class Pile(BasePosition):
    left: int
    mover: int
    rolled = array(np.int8, 5)


@compiled
def start(pos, config):
    pos.left = 9


@compiled
def mark_legal(pos, config, mask):
    mask[TAKE_ONE], mask[TAKE_TWO], mask[ROLL] = 1, pos.left > 1, not pos.rolled[pos.mover]


@compiled
def weigh_outcomes(pos, config, weights):
    weights[0], weights[1] = 4, 2


@compiled
def apply(pos, config, move):
    taken = (3 if move == 0 else 0) if pos.player == CHANCE else move + 1
    if pos.player != CHANCE and move == ROLL:
        pos.rolled[pos.mover], pos.player = 1, CHANCE
    elif taken >= pos.left:
        finish(pos, 1 << pos.mover)
    else:
        pos.left, pos.turn = pos.left - taken, pos.turn + (taken > 0)
        pos.mover = pos.player = (pos.mover + (taken > 0)) % config.players


@compiled
def nothing(pos, config, seat):
    return 0


RACE = dataclasses.replace(
    BLUFF,
    name="race",
    position=Pile,
    num_outcomes=2,
    start=start,
    mark_legal=mark_legal,
    weigh_outcomes=weigh_outcomes,
    apply=apply,
    score=nothing,
    secrets=None,
)
mz.register_game(RACE)


def solve(state, known):
    """Each seat's return when all play best."""
    key = pos_of(state).tobytes()
    if key not in known:
        values = list(outlooks(state, known).values())
        if state.is_over:
            known[key] = state.returns
        elif state.player == CHANCE:
            known[key] = np.array([chance for _, chance in state.chance_outcomes()]) @ values
        else:
            known[key] = max(values, key=lambda returns: returns[state.player])
    return known[key]


def outlooks(state, known):
    children = {move: state.clone() for move in state.legal_actions()}
    for move, child in children.items():
        child.apply(move)
    return {move: solve(child, known) for move, child in children.items()}


def mistakes(spec):
    """What each of the agent's choices gives away, in every position of the game."""
    game, known, losses = mz.load_game("race"), {}, []
    agent = mz.load_agent(spec, game, seed=0)
    for left, mine, theirs in np.ndindex(9, 2, 2):

        def arrange(pos, left=left, rolled=(mine, theirs)):
            pos.left, pos.rolled[:2] = left + 1, rolled

        state = edited(game.new_state(manual_chance=True), arrange)
        values = {move: returns[0] for move, returns in outlooks(state, known).items()}
        losses.append(max(values.values()) - values[agent.act(state.view())])
    return np.array(losses)


def test_it_finds_the_best_move_in_every_position_of_a_solved_game():
    assert mistakes("mcts:simulations=30000").max() < 1e-9


def test_its_mistakes_shrink_as_the_budget_grows():
    small, middle, large = (mistakes(f"mcts:simulations={n}").mean() for n in (2, 50, 30_000))
    assert small > middle > large


def test_each_of_three_seats_plays_for_itself():
    def arrange(pos):
        pos.left, pos.rolled[1:] = 3, 1

    # Whatever it takes, the next seat wins. Only the roll can take all three.
    view = edited(mz.load_game("race", players=3).new_state(0), arrange).view()
    assert mz.load_agent("mcts", view.game, 0).act(view) == ROLL


def test_an_evaluation_guides_it_unless_it_is_told_otherwise():
    @compiled
    def loves_rolling(pos, config, seat):
        return np.inf if pos.rolled[seat] and seat == 0 else 0.0

    mz.register_game(dataclasses.replace(RACE, name="rolling_race"))
    register_evaluation("rolling_race", loves_rolling, simulations=60)

    def arrange(pos):
        pos.left, pos.rolled[1] = 5, 1

    view = edited(mz.load_game("rolling_race").new_state(0), arrange).view()
    assert mz.load_agent("mcts", view.game, 0).act(view) == ROLL
    assert mz.load_agent("mcts:guided=false,simulations=5000", view.game, 0).act(view) == TAKE_TWO


@compiled
def start_guessing(pos, config):
    pos.player = 0


@compiled
def guess(pos, config, move):
    """Settle for a draw, or have a card dealt to the other seat and win only by naming it."""
    if pos.player == CHANCE:
        pos.cards[1], pos.dealt, pos.player = move + 1, 2, 0
    elif pos.dealt:
        finish(pos, 1 if move + 1 == pos.cards[1] else 2)
    elif move == 0:
        finish(pos, 0)
    else:
        pos.player = CHANCE


@compiled
def mark_guesses(pos, config, mask):
    mask[: 4 if pos.dealt else 2] = 1


def test_it_does_not_count_on_knowing_a_secret_that_is_yet_to_be_dealt():
    changes = {"start": start_guessing, "apply": guess, "mark_legal": mark_guesses}
    mz.register_game(dataclasses.replace(BLUFF, name="guess", num_actions=4, **changes))
    view = mz.load_game("guess").new_state(0).view()
    assert mz.load_agent("mcts", view.game, 0).act_batch([view] * 20).tolist() == [0] * 20


@pytest.mark.parametrize("players", [2, 5])
def test_it_uses_its_own_secret_and_no_other(players):
    game = mz.load_game("bluff", players=players)
    for card, call in ((1, "low"), (4, "high")):
        state = play(
            game.new_state(manual_chance=True), f"deal {card}", *["deal 2"] * (players - 1)
        )
        assert state.action_name(mz.load_agent("mcts", game, 0).act(state.view())) == call


@pytest.mark.parametrize("name", SHOWCASES)
def test_its_move_owes_nothing_to_the_secrets_or_the_dice_to_come(name):
    game = mz.load_game(name, **SHOWCASES[name])
    views = [play_randomly(game.new_state(seed), seed, 30 + seed).view() for seed in range(12)]
    views = [view for view in views if view.legal_actions()]
    twins = [view.sample_state(seed=99).view() for view in views]
    ours, theirs = (
        mz.load_agent("mcts:simulations=30", game, 0).act_batch(some) for some in (views, twins)
    )
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("name", SHOWCASES)
def test_all_four_baselines_play_at_every_player_count(name):
    for players in rules_of(mz.load_game(name)).definition.players:
        entrants = ["random", "heuristic", "mcts:simulations=6", "ppo"]
        result = mz.tournament(name, entrants, games=4, players=players, **SHORT.get(name, {}))
        assert [row["games"] > 0 for row in result.ratings] == [True] * 4


@pytest.mark.long
def test_the_search_keeps_within_its_arrays():
    code = """
import meeplezoo as mz, toys
for simulations in (1, 2, 3, 17, 3000):
    mz.tournament("bluff", [f"mcts:simulations={simulations}", "random"], games=5, players=5)
print("checked")"""
    assert run_python("-c", code, NUMBA_BOUNDSCHECK="1").stdout == "checked\n"


@pytest.mark.parametrize("name", SHOWCASES)
def test_an_evaluation_is_finite_and_changes_nothing(name):
    """Called from Python it stays Python, which checks every index."""
    game = mz.load_game(name, **SHOWCASES[name])
    turn, evaluate = 0, search_agent.evaluation_for(game).evaluate
    for state in random_states(game, games=1):
        pos = pos_of(state)
        if pos.turn > turn + 2 and not state.is_over:
            turn, before = int(pos.turn), pos.tobytes()
            assert np.isfinite(
                [evaluate(pos, rules_of(game).config, n) for n in range(game.players)]
            ).all()
            assert pos.tobytes() == before
    assert turn


def test_it_beats_the_heuristic_at_hununga():
    best = mz.tournament("hununga", ["heuristic", "mcts:simulations=50"], games=60).ratings[0]
    assert (best["name"], best["win_share"] > 0.7) == ("mcts:simulations=50", True)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("mcts:simulations=0", "simulations must be a whole number from 1 to 1,000,000"),
        ("mcts:sims=5", "unknown agent option 'sims'"),
        ("mcts:guided=maybe", "guided must be true or false"),
        ("mcts:turns=2", "turns needs an evaluation"),
        ("ppo", "bluff-v0 has no shipped policy"),
    ],
)
def test_bad_options(spec, cause):
    with pytest.raises(ValueError, match=cause):
        mz.load_agent(spec, "bluff")
