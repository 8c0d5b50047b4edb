// The play page: what it asks of the server, what it shows beside the table, and what a click does.
"use strict";

const DOUBLE_CLICK = 400; // milliseconds

let shown, advice;
let plan = []; // what is left of the advised move, as pairs of an action and its name
let commands = Promise.resolve();
let refocus = false;
let lastClick = { time: -DOUBLE_CLICK };

function warn(text, mayRetry = false) {
  byId("alert").hidden = !text;
  byId("alert").firstElementChild.textContent = text;
  byId("retry").hidden = !mayRetry;
}

// Talking to the server

async function post(path, more = {}) {
  const body = JSON.stringify({ position: shown.position, ...more });
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body });
  const answer = await response.json();
  if (answer.error) warn(answer.error);
  return answer;
}

// Commands wait their turn, so that a quick second click is kept. It is sent if it `stillHolds`.
function command(path, stillHolds = () => true, more = {}) {
  commands = commands
    .then(async () => stillHolds() && show(await post(path, more)))
    .catch(() => warn("The server did not answer."));
}

async function follow() {
  for (;;) {
    try {
      const response = await fetch(shown ? `state?after=${shown.version}` : "state");
      if (!response.ok)
        return warn("The server has been restarted. Open the new address that it printed.");
      show(await response.json());
    } catch {
      warn(
        "The server has stopped. Your game is saved, and the terminal says how to go on with it.",
      );
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
  }
}

async function askAdvice() {
  if (!shown.legal.length || advice) return showAdvice();
  showAdvice();
  byId("advice").hidden = false;
  byId("advice").append(element("h2", "", "Thinking..."));
  const answer = await post("advice").catch(() => warn("The server gave no advice.") ?? {});
  if (answer.best && answer.position === shown.position) [advice, plan] = [answer, answer.line];
  showAdvice();
}

// Showing the game

function show(next) {
  if (next.version === undefined || next.version < shown?.version) return;
  warn(next.fault || next.unsaved, Boolean(next.fault) && !next.result);
  const before = shown;
  shown = next;
  document.title = `${shown.game}: meeplezoo`;
  document.body.dataset.position = shown.position;
  byId("status").textContent =
    shown.result ?? shown.question ?? `Waiting for ${nameOf(shown.player)}...`;
  byId("file").textContent = `The game is saved as ${shown.file}.`;
  // A button that is truly disabled would lose the focus.
  byId("undo").ariaDisabled = !shown.can_undo;
  byId("hint").ariaDisabled = !shown.legal.length;
  showEnding();
  if (shown.position === before?.position && shown.legal.length === before.legal.length) return;
  advice = undefined;
  plan = restOfPlan(before);
  drawTable(shown);
  listLegal();
  showLog();
  if (byId("analysing").checked) askAdvice();
  else showAdvice();
}

function restOfPlan(before) {
  if (shown.run !== before?.run || shown.run_moves.length <= before.run_moves.length) return [];
  const made = shown.run_moves.slice(before.run_moves.length);
  return made.every((name, n) => name === plan[n]?.[1]) ? plan.slice(made.length) : [];
}

function nameOf(seat) {
  return `player_${seat} (${shown.seats[seat].name})`;
}

function shortName(seat) {
  return seat === shown.seat ? "You" : `p${seat}`;
}

function inColour(row, seat) {
  if (seat !== null) row.style.borderColor = shown.seats[seat].colour;
  return row;
}

function showEnding() {
  byId("ending").hidden = !shown.result;
  byId("analyse").hidden = shown.progress !== null;
  byId("progress").hidden = shown.progress === null || shown.has_replay;
  byId("progress").value = shown.progress ?? 0;
  byId("replay").hidden = !shown.has_replay;
  const names = shown.seats.map((_, seat) => shortName(seat));
  byId("points").replaceChildren(shown.points.length ? pointsTable(shown.points, names) : "");
}

function listLegal() {
  const buttons = shown.legal.map(([action, name]) => {
    const [button, choices] = [
      element("button", "", graveLabel(action) ?? name),
      choicesOf(action),
    ];
    const point = (on) => () => choices.forEach((one) => one.classList.toggle("pointed", on));
    Object.assign(button.dataset, { actions: action, tip: tipOf(action) });
    button.onpointerenter = button.onfocus = point(true);
    button.onpointerleave = button.onblur = point(false);
    return button;
  });
  byId("legal").replaceChildren(...buttons);
  if (refocus && document.activeElement === document.body)
    buttons[0]?.focus({ preventScroll: true });
}

function showLog() {
  const firstNew = shown.log.length - shown.new_lines;
  const scores = shown.scores.map((score, seat) => `${shortName(seat)}: ${score ?? "?"}`);
  byId("log").firstChild.textContent = [`Turn ${shown.turn + !shown.result}`, ...scores].join(
    " \u00b7 ",
  );
  byId("history").replaceChildren(
    ...shown.log.map(([kind, seat, text], number) =>
      inColour(element("li", number < firstNew ? kind : `${kind} new`, text), seat),
    ),
  );
  byId("news").replaceChildren(...all("#history .event.new").map((row) => row.cloneNode(true)));
  byId("history").scrollTop = byId("history").scrollHeight;
}

function showAdvice() {
  const payoff = (mean) => `${mean > 0 ? "+" : ""}${decimal(mean)}`;
  const [worth, what, goal] = advice?.stake
    ? [payoff, "payoff", "expected"]
    : [percent, "chance", "to win"];
  byId("seats").replaceChildren(
    ...shown.seats.map((_, seat) => {
      const row = element("li", seat === shown.player ? "moves moving" : "moves", nameOf(seat));
      if (advice) row.append(element("b", "", `${worth(advice.chances[seat])} ${goal}`));
      return inColour(row, seat);
    }),
  );
  markBest(plan.map(([action]) => action));
  byId("advice").hidden = !plan.length;
  byId("advice").replaceChildren();
  if (plan.length)
    byId("advice").append(element("p", "", `Hint: ${plan.map(([, name]) => name).join(", ")}`));
  if (advice) {
    const rows = advice.best.map(({ name, chance }) =>
      element("li", "", name, element("b", "", worth(chance))),
    );
    const title = `The best by ${advice.agent}, and your ${what} after each`;
    byId("advice").append(element("h2", "", title), element("ol", "", ...rows));
  }
  byId("history").scrollTop = byId("history").scrollHeight;
}

// What the person does

function tipOf(action) {
  const tips = choicesOf(action).map((one) => one.closest("[data-tip]")?.dataset.tip);
  return tips.find(Boolean) ?? "";
}

// That of an action's button, if the person must agree to its terms first.
function graveLabel(action) {
  return choicesOf(action).find((one) => one.dataset.confirm === "1")?.firstChild.textContent;
}

// What these actions mean now, or nothing if there is no such choice.
function meaningOf(actions) {
  const name = shown.legal.find(([action]) => action === actions[0])?.[1];
  const isOffered = all(`[data-actions="${actions.join(" ")}"]`).length;
  return name && isOffered
    ? JSON.stringify([shown.run, actions, name, tipOf(actions[0])])
    : undefined;
}

function askFirst(words, label, then) {
  byId("confirm").firstElementChild.textContent = words;
  byId("agree").textContent = label;
  byId("agree").onclick = then;
  byId("confirm").showModal();
  hideTip();
}

function play(actions) {
  const meant = meaningOf(actions);
  const send = () => command("play", () => meaningOf(actions) === meant, { actions });
  const label = graveLabel(actions[0]);
  if (label) askFirst(tipOf(actions[0]), label, send);
  else send();
}

// Another move may come under the pointer between the two clicks of a double click. The second
// counts only if it means what the first did, as it does on a second equal die.
function isSlip(event, meaning) {
  const first = lastClick;
  lastClick = { time: event.timeStamp, x: event.clientX, y: event.clientY, meaning };
  return (
    event.detail > 1 &&
    lastClick.time - first.time < DOUBLE_CLICK &&
    meaning !== first.meaning &&
    Math.hypot(lastClick.x - first.x, lastClick.y - first.y) < 12
  );
}

document.addEventListener("click", (event) => {
  const { actions, select: key } =
    event.target.closest("[data-actions], [data-select]")?.dataset ?? {};
  const numbers = actions?.split(" ").map(Number);
  const isMistaken = isSlip(event, numbers && meaningOf(numbers));
  if (event.target.closest("nav")) refocus = false;
  if (key) choose(key, event.target);
  if (!numbers || isMistaken) return;
  refocus = event.detail === 0; // it came from the keyboard
  play(numbers);
});

// A button that selects gives way to the next, which takes over its focus.
function choose(key, target) {
  const hadFocus = byId("buttons").contains(document.activeElement) && target.closest("button");
  select(key);
  if (hadFocus) document.querySelector("#buttons [data-select]:not([hidden])")?.focus();
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
    return;
  if (event.repeat && ["Enter", " "].includes(event.key)) return event.preventDefault();
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  const buttons = all("#legal button");
  if (step) buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length)?.focus();
  else byId({ u: "undo", h: "hint", z: "zoom" }[event.key.toLowerCase()])?.click();
};

byId("undo").onclick = () => command("undo", () => shown.can_undo);
byId("retry").onclick = () => command("retry", () => !shown.thinking);
byId("analyse").onclick = () => command("analyse");
byId("hint").onclick = askAdvice;
byId("zoom").onclick = nextZoom;
byId("analysing").onchange = (event) => event.target.checked && askAdvice();
byId("new").onclick = () => {
  const { file } = shown;
  const start = () => command("new", () => shown.file === file);
  if (shown.result) start();
  else
    askFirst(
      `This game is not over. Leave it for a new one? It stays in ${file}.`,
      "New game",
      start,
    );
};
byId("show-rules").onclick = async () => {
  byId("rules").lastElementChild.textContent = await (await fetch("rules")).json();
  byId("rules").showModal();
};
// The second click of a double click must not agree to what the first one asked.
byId("confirm").addEventListener(
  "click",
  (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

listenForTips();
follow();
