"use strict";

const ROW = 22; // a move's height in the list, as in the style sheet
const CHART = { left: 40, right: 930, top: 12, bottom: 98 };
const DASHES = ["none", "8 4", "2 4", "10 4 2 4", "14 6"];
const byId = (id) => document.getElementById(id);

let game, view, last, timer;
let frame = 0;

async function unpack() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function show(wanted) {
  frame = Math.max(0, Math.min(last, wanted));
  byId("picture").firstChild.innerHTML = view.frames[frame].map((n) => game.parts[n]).join("");
  byId("slider").value = frame;
  byId("count").value = `${frame} / ${last}`;
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.setAttribute("transform", `translate(${across(frame)} 0)`);
  }
  if (game.analysis) showAnalysis();
  const list = byId("moves");
  const top = (frame - 1) * ROW;
  if (top < list.scrollTop || top + ROW > list.scrollTop + list.clientHeight) {
    list.scrollTop = top - list.clientHeight / 2;
  }
  listMoves();
}

// Only the visible rows exist, since a game may have tens of thousands.
function listMoves() {
  const list = byId("moves");
  const first = Math.floor(list.scrollTop / ROW);
  const moves = view.moves.slice(first, first + Math.ceil(list.clientHeight / ROW) + 1);
  list.firstChild.replaceChildren(...moves.map(([player, name], index) => {
    const row = document.createElement("li");
    const number = first + index + 1;
    row.appendChild(document.createElement("span")).textContent = number;
    row.append(player < 0 ? name : `p${player} ${name}`);
    if (game.analysis) row.prepend(remarkOn(number - 1));
    row.title = name;
    row.dataset.frame = number;
    row.style.top = `${(number - 1) * ROW}px`;
    if (player < 0) row.className = "chance";
    else row.style.borderColor = game.seats[player].colour;
    if (number === frame) row.setAttribute("aria-current", "step");
    return row;
  }));
}

function across(number) {
  return CHART.left + ((CHART.right - CHART.left) * number) / Math.max(last, 1);
}

// `series` has a number for each frame and seat.
function drawChart(id, series, ticks, shown) {
  const [low, high] = [ticks[0], ticks.at(-1)];
  const up = (value) => CHART.bottom - ((CHART.bottom - CHART.top) * (value - low)) / (high - low);
  const axis = ticks.map((value) =>
    `<path d="M${CHART.left} ${up(value)}H${CHART.right}" stroke="#d6cdba"/>` +
    `<text x="${CHART.left - 4}" y="${up(value) + 4}" text-anchor="end">${shown(value)}</text>`);
  const lines = game.seats.map(({ colour, token }, seat) => {
    let outline = `M${across(0)} ${up(series[0][seat])}`;
    series.forEach((values, number) => {
      if (number && values[seat] !== series[number - 1][seat]) {
        outline += `H${across(number)}V${up(values[seat])}`;
      }
    });
    const style = `fill="none" stroke="${colour}" stroke-width="2"`;
    return `<path d="${outline}H${across(last)}" ${style} stroke-dasharray="${DASHES[seat % 5]}"/>` +
      `<g transform="translate(${CHART.right + 15} ${up(series[last][seat])})">${token}</g>`;
  });
  const cursor = `<path class="cursor" d="M0 4V106" stroke="#2b2a28" stroke-width="1.5"/>`;
  byId(id).innerHTML = [...axis, ...lines, cursor].join("");
  byId(id).onpointerdown = byId(id).onpointermove = scrub;
}

function drawScores() {
  const all = game.scores.flat();
  const low = all.reduce((a, b) => Math.min(a, b), 0);
  drawChart("scores", game.scores, [low, all.reduce((a, b) => Math.max(a, b), low + 1)], String);
}

function listSeats() {
  game.seats.forEach(({ name, token }, seat) => {
    const row = byId("seats").appendChild(document.createElement("li"));
    row.innerHTML = `<svg viewBox="-13 -13 26 26" width="22" height="22">${token}</svg>`;
    row.append(name || `player_${seat}`);
    row.title = name;
  });
  for (const { seat } of game.views) {
    byId("view").add(new Option(seat === null ? "Everything" : `As player_${seat} saw it`));
  }
  byId("view").disabled = game.views.length === 1;
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (!playing) return;
  if (frame === last) show(0);
  timer = setInterval(() => {
    show(frame + 1);
    if (frame === last) setPlaying(false);
  }, 1000 / byId("speed").value);
}

function goTo(wanted) {
  setPlaying(false);
  show(wanted);
}

function goToTurn(direction) {
  const turn = direction > 0 ? game.turns[frame] + 1 : game.turns[Math.max(frame - 1, 0)];
  const start = game.turns.indexOf(turn);
  goTo(start < 0 ? last : start);
}

function chooseView(index) {
  byId("view").selectedIndex = index;
  view = game.views[index];
  show(frame);
}

const KEYS = {
  ArrowLeft: () => goTo(frame - 1),
  ArrowRight: () => goTo(frame + 1),
  ArrowUp: () => goToTurn(-1),
  ArrowDown: () => goToTurn(1),
  Home: () => goTo(0),
  End: () => goTo(last),
  " ": () => setPlaying(!timer),
  v: () => chooseView((game.views.indexOf(view) + 1) % game.views.length),
};

function scrub(event) {
  if (!event.buttons) return;
  const box = byId("scores").getBoundingClientRect();
  const x = ((event.clientX - box.left) * 960) / box.width;
  goTo(Math.round((last * (x - CHART.left)) / (CHART.right - CHART.left)));
}

function listen() {
  const buttons = { first: "Home", back: "ArrowLeft", play: " ", next: "ArrowRight", last: "End" };
  for (const [id, key] of Object.entries(buttons)) byId(id).onclick = KEYS[key];
  byId("slider").oninput = (event) => goTo(Number(event.target.value));
  byId("speed").onchange = () => setPlaying(Boolean(timer));
  byId("view").onchange = (event) => chooseView(event.target.selectedIndex);
  byId("moves").onscroll = window.onresize = listMoves;
  byId("moves").onpointerdown = (event) => {
    const row = event.target.closest("li");
    if (row) goTo(Number(row.dataset.frame));
  };
  document.onkeydown = (event) => {
    const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const choosing = event.target.tagName === "SELECT" && /Up|Down/.test(event.key);
    if (!action || choosing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (event.target.tagName === "BUTTON") event.target.blur(); // or Space would press it too
    action();
  };
}

unpack().then((unpacked) => {
  game = unpacked;
  last = game.scores.length - 1;
  byId("slider").max = last;
  byId("moves").firstChild.style.height = `${last * ROW}px`;
  listSeats();
  drawScores();
  if (game.analysis) addAnalysis();
  listen();
  chooseView(0);
});
