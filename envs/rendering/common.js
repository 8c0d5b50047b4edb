// What the replay and the play page share.
"use strict";

const CHANCE = -1;
const [HOVER, LONG_PRESS] = [250, 450]; // milliseconds before a tip shows
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const percent = (share) => `${Math.round(100 * share)}%`;
const decimal = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

// Strings among the children stay text.
function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function tableOf(heads, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "", row("th", heads), ...rows.map((cells) => row("td", cells)));
}

function pointsTable(rows, seatNames) {
  const shown = rows.map((cells) => cells.map((cell) => cell ?? "?"));
  const table = tableOf(["Where the points came from", ...seatNames], shown);
  table.className = "points";
  return table;
}

// Tips

function hideTip() {
  byId("tip").hidden = true;
}

// A choice may lie over the thing that it chooses, so all that is at the point is asked.
function showTipAt(x, y) {
  const under = document.elementsFromPoint(x, y);
  const picture = under[0]?.closest("svg");
  const asked = picture ? under.filter((one) => picture.contains(one)) : under.slice(0, 1);
  const owners = asked.map((one) => one.closest("[data-tip]"));
  showTip(owners.find((one) => one?.dataset.tip)?.dataset.tip, x, y);
}

function showTip(words, x, y) {
  const tip = Object.assign(byId("tip"), { hidden: !words, textContent: words ?? "" });
  const { clientWidth, clientHeight } = document.documentElement;
  const left = Math.min(x - tip.offsetWidth / 2, clientWidth - tip.offsetWidth - 4);
  const fitsBelow = y + 28 + tip.offsetHeight < clientHeight;
  tip.style.left = `${Math.max(left, 4)}px`;
  tip.style.top = `${fitsBelow ? y + 24 : y - 24 - tip.offsetHeight}px`;
}

// A tip shows on hover, on focus and on a tap, or on a long press where a tap would choose.
function listenForTips() {
  let timer;
  let isHeld = false;
  const listen = (kind, listener) => document.addEventListener(kind, listener, true);

  listen("pointermove", (event) => {
    if (event.pointerType !== "mouse") return;
    clearTimeout(timer);
    const follow = () => showTipAt(event.clientX, event.clientY);
    if (byId("tip").hidden) timer = setTimeout(follow, HOVER);
    else follow();
  });
  listen("pointerdown", (event) => {
    isHeld = false;
    if (event.pointerType === "mouse") return;
    hideTip();
    timer = setTimeout(() => {
      showTipAt(event.clientX, event.clientY);
      isHeld = !byId("tip").hidden;
    }, LONG_PRESS);
  });
  for (const kind of ["pointerup", "pointercancel"]) listen(kind, () => clearTimeout(timer));
  document.documentElement.onmouseleave = () => {
    clearTimeout(timer);
    hideTip();
  };
  listen("contextmenu", (event) => isHeld && event.preventDefault());
  listen("click", (event) => {
    if (isHeld && event.detail) event.stopPropagation();
    else if (event.target.closest("[data-actions], [data-select]") || !event.detail) hideTip();
    else showTipAt(event.clientX, event.clientY);
  });
  listen("focusin", ({ target }) => {
    if (!target.matches(":focus-visible")) return;
    const { left, width, top, height } = target.getBoundingClientRect();
    showTip(target.dataset.tip, left + width / 2, top + height / 2);
  });
}
