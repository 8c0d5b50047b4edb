// What an agent thought of the game. Each view has its own analysis, which knows only what it saw.

const NOTABLE = 0.03; // of the chance of winning
const MOST_MISTAKES = 10;

// In a game with stakes, the chances are expected payoffs.
const stake = () => view.analysis.stake;
const isNotable = (change) => Math.abs(change) >= NOTABLE * (2 * stake() || 1) - 1e-9;
const amount = (value) => (stake() ? decimal : percent)(value);
const signed = (value) => `${value < -0.004 ? "\u2212" : "+"}${amount(Math.abs(value))}`;
const worth = (value) => (stake() ? signed : percent)(value);
const bySeat = (values, shown) => values.map((one, seat) => `p${seat} ${shown(one)}`).join(", ");

// What a move or a roll did to each seat's chance: the step of the chart there.
function stepAt(number) {
  const { chances } = view.analysis;
  return chances[number + 1].map((after, seat) => after - chances[number][seat]);
}

function isMistake(number) {
  const [[player, name], decision] = [view.moves[number], view.analysis.decisions[number]];
  if (!decision || decision.best[0][0] === name) return false;
  return stepAt(number)[player] < 0 && isNotable(stepAt(number)[player]);
}

function addAnalysis() {
  const { agent, chances, sums } = view.analysis;
  if (!chances) return;
  const title = `${stake() ? "Expected payoff" : "Chance of winning"}, by ${agent}`;
  addChart("chances", title, chances, stake() ? [-stake(), 0, stake()] : [0, 0.5, 1], amount);

  const heads = ["", "Start", "Luck", "Own choices", "Others'", game.is_over ? "Result" : "Now"];
  byId("totals").replaceChildren(
    tableOf(
      heads,
      game.seats.map((_, seat) => {
        const parts = [sums.luck, sums.own, sums.others].map((part) => signed(part[seat]));
        return [`p${seat}`, worth(chances[0][seat]), ...parts, worth(chances[last][seat])];
      }),
    ),
  );

  const change = (number) => stepAt(number)[view.moves[number][0]];
  const worst = [...view.moves.keys()].filter(isMistake).sort((a, b) => change(a) - change(b));
  const links = worst.slice(0, MOST_MISTAKES).map((number) => {
    const [player, name] = view.moves[number];
    const text = `${number + 1}: p${player} ${name} (${signed(change(number))})`;
    return Object.assign(element("a", "", text), { href: placeOf(number) });
  });
  const heading = element("h2", "", worst.length ? "The largest mistakes" : "No move lost much.");
  byId("mistakes").replaceChildren(heading, ...links);
  byId("totals").hidden = byId("mistakes").hidden = false;
}

// The position that is shown, and the decision that is about to be made in it.
function analysisNow() {
  const { agent, chances, decisions } = view.analysis;
  const said = [];
  if (chances)
    said.push(
      element("p", "", `${stake() ? "Expects" : "To win"}: ${bySeat(chances[frame], worth)}`),
    );
  if (chances && view.moves[frame - 1]?.[0] === CHANCE && stepAt(frame - 1).some(Boolean)) {
    said.push(element("p", "", `That luck: ${bySeat(stepAt(frame - 1), signed)}`));
  }
  if (!decisions[frame]) return said;

  const [[player, played], { best }] = [view.moves[frame], decisions[frame]];
  const table = tableOf(
    [`The best by ${agent}`, "Prefers"],
    best.map(([name, share]) => [name, percent(share)]),
  );
  best.forEach(([name], n) => table.rows[n + 1].classList.toggle("played", name === played));
  const verdict = element("p", "", `Next, p${player} plays ${played}.`);
  if (chances && stepAt(frame)[player]) {
    const [before, after] = [frame, frame + 1].map((number) => worth(chances[number][player]));
    const words =
      best[0][0] === played
        ? ` The agent agrees, and only then sees ${after} in place of ${before}.`
        : ` That gives ${after}, and ${best[0][0]} gives ${before}.`;
    verdict.append(element("span", isMistake(frame) ? "loss" : "", words));
  }
  return [...said, verdict, table];
}

// Every notable step of the chart has one.
function remarkOn(number) {
  if (!view.analysis?.chances || !stepAt(number).some(isNotable)) return "";
  const [step, [player]] = [stepAt(number), view.moves[number]];
  const most = step.reduce((a, b) => (Math.abs(b) > Math.abs(a) + 1e-9 ? b : a), Math.max(...step));
  const seat = player !== CHANCE && isNotable(step[player]) ? player : step.indexOf(most);
  const kind = player === CHANCE ? "luck" : isMistake(number) ? "mistake" : "choice";
  return element("em", kind === "mistake" ? "loss" : "", `${kind}: p${seat} ${signed(step[seat])}`);
}
