// The replay: its picture, its list of moves, and its place in the address.

const ROW = 22; // a move's height in the list
const EVENT = { lineHeight: 15, letterWidth: 7.8, margins: 60 };
const REMEMBER_AFTER = 400; // milliseconds

let game, view, rows, last, timer, remembering;
let frame = 0;

async function unpack() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function show(wanted) {
  frame = Math.max(0, Math.min(last, wanted));
  const parts = [...view.frames[frame], view.marks[frame]];
  byId("picture").firstChild.innerHTML = parts.map((n) => game.parts[n]).join("");
  byId("slider").value = frame;
  byId("count").value = `${frame} / ${last}`;
  byId("play-on").hidden = frame === last && game.is_over;
  for (const cursor of all(".cursor"))
    cursor.setAttribute("transform", `translate(${across(frame)} 0)`);
  showNow();
  const list = byId("moves");
  const top = rows.find((row) => row.frame === frame)?.top ?? 0;
  if (top < list.scrollTop || top + 3 * ROW > list.scrollTop + list.clientHeight) {
    list.scrollTop = top - list.clientHeight / 2;
  }
  listMoves();
  hideTip();
  rememberPlace();
}

function inColour(row, seat) {
  if (seat !== null) row.style.borderColor = game.seats[seat].colour;
  return row;
}

// What the last move brought about, what an agent thinks of the next, and at the end the points.
function showNow() {
  const events = (view.events[frame - 1] ?? []).map(([seat, text]) =>
    inColour(element("p", "event", text), seat),
  );
  const hasPoints = frame === last && view.points.length;
  const points = hasPoints
    ? [
        pointsTable(
          view.points,
          game.seats.map((_, seat) => `p${seat}`),
        ),
      ]
    : [];
  byId("now").replaceChildren(...points, ...events, ...(view.analysis ? analysisNow() : []));
}

// The list has a row for each move and for each of its events.
function layOutRows() {
  const width = byId("moves").offsetWidth - EVENT.margins;
  let top = 0;
  rows = [];
  const add = (row, height) => {
    rows.push({ ...row, top, height });
    top += height;
  };
  view.moves.forEach(([player, name, seat], number) => {
    const kind = player === CHANCE ? "rolls" : "moves";
    add({ frame: number + 1, kind, seat, text: seat === null ? name : `p${seat} ${name}` }, ROW);
    for (const [about, text] of view.events[number]) {
      const lines = Math.ceil((text.length * EVENT.letterWidth) / width);
      add({ frame: number + 1, kind: "event", seat: about, text }, 3 + lines * EVENT.lineHeight);
    }
  });
  byId("moves").firstChild.style.height = `${top}px`;
}

// Only the visible rows exist, since a game may have tens of thousands.
function listMoves() {
  const { scrollTop, clientHeight, firstChild: list } = byId("moves");
  const visible = rows.filter(
    ({ top, height }) => top + height > scrollTop && top < scrollTop + clientHeight,
  );
  list.replaceChildren(
    ...visible.map(({ frame: number, kind, seat, text, top, height }) => {
      const row = inColour(element("li", kind, text), seat);
      if (kind !== "event") row.prepend(remarkOn(number - 1), element("span", "", number));
      if (kind !== "event" && number === frame) row.setAttribute("aria-current", "step");
      row.title = text;
      row.dataset.frame = number;
      Object.assign(row.style, { top: `${top}px`, height: `${height}px` });
      return row;
    }),
  );
}

function listSeats() {
  game.seats.forEach(({ name, label, token }, seat) => {
    const row = byId("seats").appendChild(document.createElement("li"));
    row.innerHTML = `<svg viewBox="-13 -13 26 26" width="22" height="22">${token}</svg>`;
    row.append(label || `player_${seat}`);
    row.title = name;
  });
  for (const { seat } of game.views) {
    byId("view").add(new Option(seat === null ? "Everything" : `As player_${seat} saw it`));
  }
  byId("view").disabled = game.views.length === 1;
}

// Moving through the game

function setPlaying(playing) {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (!playing) return;
  if (frame === last) show(0);
  timer = setInterval(
    () => {
      show(frame + 1);
      if (frame === last) setPlaying(false);
    },
    1000 / byId("speed").value,
  );
}

function goTo(wanted) {
  setPlaying(false);
  show(wanted);
}

// Back undoes a jump, but not each single step.
function jumpTo(wanted) {
  history.replaceState(null, "", placeOf(frame));
  history.pushState(null, "", placeOf(wanted));
  goTo(wanted);
}

function placeOf(number) {
  return `#${number}` + (view === game.views[0] ? "" : `-p${view.seat}`);
}

// Browsers refuse an address that changes too often.
function rememberPlace() {
  const remember = () => history.replaceState(null, "", placeOf(frame));
  if (!remembering) remember();
  clearTimeout(remembering);
  remembering = setTimeout(() => {
    remembering = null;
    remember();
  }, REMEMBER_AFTER);
}

function goToPlace() {
  const [, number = 0, seat] = location.hash.match(/^#(\d+)(?:-p(\d+))?$/) ?? [];
  setPlaying(false);
  frame = Number(number);
  chooseView(
    Math.max(
      game.views.findIndex((one) => one.seat === Number(seat)),
      0,
    ),
  );
}

function goToTurn(direction) {
  const turn = direction > 0 ? game.turns[frame] + 1 : game.turns[Math.max(frame - 1, 0)];
  const start = game.turns.indexOf(turn);
  goTo(start < 0 ? last : start);
}

function chooseView(index) {
  byId("view").selectedIndex = index;
  view = game.views[index];
  byId("charts").replaceChildren();
  if (view.analysis) addAnalysis();
  if (game.has_score) addScores();
  layOutRows();
  show(frame);
}

// Playing on

async function playOn() {
  setPlaying(false);
  history.replaceState(null, "", placeOf(frame));
  if (game.served === null) return showCommand();
  const body = JSON.stringify({ position: game.served, moves: frame });
  const answer = await fetch("play-on", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
  })
    .then((response) => response.json())
    .catch(() => ({ error: "The server has stopped." }));
  if (answer.error) showCommand(answer.error);
  else location.assign("./");
}

function showCommand(trouble = "") {
  const mover = view.moves.slice(frame).find(([player]) => player !== CHANCE)?.[0];
  const seat = view.seat ?? mover ?? 0;
  const command = `meeplezoo play ${game.source ?? "RECORD.json"} --from-move ${frame} --seat ${seat} --browser`;
  const where = game.source
    ? "in the folder of the game's record"
    : "with the name of the game's record";
  const parts = [
    element("p", "", `${trouble} To play on from here, run this ${where}:`),
    element("code", "", command),
  ];
  if (game.record) {
    const record = JSON.stringify({
      ...game.record,
      moves: game.views[0].moves.map(([, name]) => name),
    });
    const href = `data:application/json,${encodeURIComponent(record)}`;
    const link = Object.assign(element("a", "", "Save the record"), {
      href,
      download: "RECORD.json",
    });
    parts.push(element("p", "", link));
  }
  byId("command").firstElementChild.replaceChildren(...parts);
  byId("command").showModal();
}

// What the person does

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

function listen() {
  const buttons = { first: "Home", back: "ArrowLeft", play: " ", next: "ArrowRight", last: "End" };
  for (const [id, key] of Object.entries(buttons)) byId(id).onclick = KEYS[key];
  byId("slider").oninput = (event) => goTo(Number(event.target.value));
  byId("speed").onchange = () => setPlaying(Boolean(timer));
  byId("view").onchange = (event) => chooseView(event.target.selectedIndex);
  byId("moves").onscroll = listMoves;
  window.onresize = () => {
    layOutRows();
    listMoves();
  };
  byId("moves").onpointerdown = () => setPlaying(false); // or the row would go before the click
  byId("moves").onclick = (event) => {
    const row = event.target.closest("li");
    if (row) jumpTo(Number(row.dataset.frame));
  };
  byId("mistakes").onclick = () => history.replaceState(null, "", placeOf(frame));
  byId("play-on").onclick = playOn;
  window.onpopstate = goToPlace;
  document.onkeydown = (event) => {
    const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const choosing = event.target.tagName === "SELECT" && /Up|Down/.test(event.key);
    if (
      !action ||
      choosing ||
      byId("command").open ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    event.preventDefault();
    if (event.target.tagName === "BUTTON") event.target.blur(); // or Space would press it too
    action();
  };
}

unpack().then((unpacked) => {
  game = unpacked;
  last = game.turns.length - 1;
  byId("slider").max = last;
  document.body.classList.toggle("analysed", Boolean(game.views[0].analysis));
  listSeats();
  listen();
  listenForTips();
  goToPlace();
});
