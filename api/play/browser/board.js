// The table: windows on a game's picture, the choices that lie over it, and their buttons.
"use strict";

const SPLIT = 618; // where a picture's board ends and its panel begins
const HEADING = 54; // the question stands in for it
const ZOOMS = [1, 2, 3.5];
const MOST_EXPLAINED = 3; // buttons that have room for their explanations

let zoom = 1;

const actionsOf = (choice) => choice.dataset.actions.split(" ").map(Number);

function drawTable({ picture, marks, choices }) {
  const drawIn = (id, left, top, width, height) => {
    byId(id).innerHTML = picture;
    const svg = byId(id).firstElementChild;
    svg.insertAdjacentHTML("beforeend", marks + choices);
    svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
    for (const name of ["width", "height", "style"]) svg.removeAttribute(name);
  };
  const { scrollLeft, scrollTop } = byId("board");
  drawIn("board", 0, HEADING, SPLIT, 640 - HEADING);
  drawIn("panel", SPLIT, HEADING, 960 - SPLIT, 640 - HEADING);
  const hand = byId("panel").querySelector("[data-at-hand]")?.getBBox();
  if (hand) drawIn("hand", hand.x - 2, hand.y - 2, hand.width + 4, hand.height + 4);
  else byId("hand").replaceChildren();

  makeButtons();
  select(document.querySelector('[data-first="1"]')?.dataset.select);
  byId("board").scrollTo(scrollLeft, scrollTop);
  const offered = zoom > 1 ? choicesOnBoard() : [];
  if (offered.length && !offered.some((one) => isWithin(one, byId("board")))) centreOnChoices();
  hideTip();
}

// The picture only names its buttons. They are the page's own, so that they wrap and take focus.
function makeButtons() {
  const named = all("#board [data-button]");
  byId("buttons").replaceChildren(
    ...named.map((one) => {
      const { button: label, ...data } = one.dataset;
      const button = element("button", "", label, element("small", "", data.tip));
      Object.assign(button.dataset, data, one.closest("[data-when]")?.dataset);
      return button;
    }),
  );
  for (const one of all("[data-button]")) one.remove();
}

function select(key) {
  for (const one of all("g[data-select]"))
    one.classList.toggle("selected", one.dataset.select === key);
  for (const one of all("g[data-when]")) one.classList.toggle("shown", one.dataset.when === key);
  for (const one of all("button[data-when]")) one.hidden = one.dataset.when !== key;
  const buttons = all("#buttons button:not([hidden])");
  const areExplained = buttons.length <= MOST_EXPLAINED && buttons.some((one) => one.dataset.tip);
  byId("buttons").classList.toggle("explained", areExplained);
}

function choicesOf(action) {
  return all("#table [data-actions]").filter((one) => actionsOf(one)[0] === action);
}

// Marks what starts this line of actions, and what must be selected first. It selects nothing
// itself, since that would change what a click does.
function markBest(line) {
  for (const one of all(".best")) one.classList.remove("best");
  const best = all("[data-actions]").filter((one) => actionsOf(one).every((a, n) => a === line[n]));
  const key = best.map((one) => one.closest("[data-when]")?.dataset.when).find(Boolean);
  const selectors = all("g[data-select]").filter((one) => !one.closest("[data-when]"));
  best.push(...selectors.filter((one) => one.dataset.select === key));
  for (const one of best) one.classList.add("best");
}

// Zooming

function nextZoom() {
  zoom = ZOOMS[(ZOOMS.indexOf(zoom) + 1) % ZOOMS.length];
  byId("board").classList.toggle("zoomed", zoom > 1);
  byId("board").style.setProperty("--zoom", zoom);
  centreOnChoices();
}

function middleOf(shape) {
  const { left, top, width, height } = shape.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

function isWithin(shape, frame) {
  const [{ x, y }, box] = [middleOf(shape), frame.getBoundingClientRect()];
  return box.left < x && x < box.right && box.top < y && y < box.bottom;
}

function choicesOnBoard() {
  const shapes = all("#board g[data-actions], #board g[data-select]");
  const svg = byId("board").firstElementChild;
  return shapes.filter((one) => !one.closest("[data-when]:not(.shown)") && isWithin(one, svg));
}

function centreOnChoices() {
  const choices = choicesOnBoard();
  const target = choices[choices.length >> 1] ?? byId("board").firstElementChild;
  const [to, from] = [middleOf(target), middleOf(byId("board"))];
  byId("board").scrollBy(to.x - from.x, to.y - from.y);
}
