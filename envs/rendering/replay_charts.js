// A replay's charts, which have a line for each seat. A click or a drag on one goes there.

const CHART = { left: 40, right: 930, top: 12, bottom: 98 };
const DASHES = ["none", "8 4", "2 4", "10 4 2 4", "14 6"];

function across(number) {
  return CHART.left + ((CHART.right - CHART.left) * number) / Math.max(last, 1);
}

// `series` has a number for each frame and seat, or null where that is hidden.
function addChart(id, title, series, ticks, shown) {
  const [low, high] = [ticks[0], ticks.at(-1)];
  const up = (value) => CHART.bottom - ((CHART.bottom - CHART.top) * (value - low)) / (high - low);
  const axis = ticks.map(
    (value) =>
      `<path d="M${CHART.left} ${up(value)}H${CHART.right}" stroke="#d6cdba"/>` +
      `<text x="${CHART.left - 4}" y="${up(value) + 4}" text-anchor="end">${shown(value)}</text>`,
  );
  const lines = game.seats.map(({ colour, token }, seat) => {
    if (series.some((values) => values[seat] === null)) return "";
    let outline = `M${across(0)} ${up(series[0][seat])}`;
    series.forEach((values, number) => {
      if (number && values[seat] !== series[number - 1][seat]) {
        outline += `H${across(number)}V${up(values[seat])}`;
      }
    });
    const style = `fill="none" stroke="${colour}" stroke-width="2"`;
    return (
      `<path d="${outline}H${across(last)}" ${style} stroke-dasharray="${DASHES[seat % 5]}"/>` +
      `<g transform="translate(${CHART.right + 15} ${up(series[last][seat])})">${token}</g>`
    );
  });
  const cursor = `<path class="cursor" d="M0 4V106" stroke="#2b2a28" stroke-width="1.5"/>`;
  const chart = `<svg id="${id}" viewBox="0 0 960 110" role="img">${[...axis, ...lines, cursor].join("")}</svg>`;
  byId("charts").append(element("h2", "", title));
  byId("charts").insertAdjacentHTML("beforeend", chart);
  byId(id).ariaLabel = title;
  byId(id).onpointerdown = byId(id).onpointermove = scrub;
}

function addScores() {
  const scores = view.scores.flat();
  const low = scores.reduce((a, b) => Math.min(a, b), 0);
  addChart(
    "scores",
    "Scores",
    view.scores,
    [low, scores.reduce((a, b) => Math.max(a, b), low + 1)],
    String,
  );
}

function scrub(event) {
  if (!event.buttons) return;
  const box = event.currentTarget.getBoundingClientRect();
  const x = ((event.clientX - box.left) * 960) / box.width;
  const wanted = Math.round((last * (x - CHART.left)) / (CHART.right - CHART.left));
  (event.type === "pointerdown" ? jumpTo : goTo)(wanted);
}
