// @ts-check
// A chart is a figure whose data-series holds its times and then one list for each label in its caption.
// Each list is drawn as bars in its label's colour, in front of those before it.

/** @type {Map<HTMLElement, any>} */
const plots = new Map();

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const hour = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DAY = 86_400;
const counts = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

/** @param {HTMLElement} figure @param {number[][]} data */
function draw(figure, data) {
  const { uPlot } = /** @type {any} */ (window);
  const box = /** @type {HTMLElement} */ (figure.querySelector(".plot"));
  const labels = Array.from(figure.querySelectorAll("figcaption span"));
  const outputs = Array.from(figure.querySelectorAll("output"));
  const size = () => ({ width: box.clientWidth, height: box.clientHeight });
  const axis = { font: `11px ${getComputedStyle(box).fontFamily}`, stroke: () => getComputedStyle(box).color, ticks: { show: false } };

  /** Writes the values under the pointer into the caption. @param {any} plot */
  function read({ cursor: { idx }, data: [times, ...series] }) {
    if (idx == null) return outputs.forEach((output) => (output.value = ""));
    const at = 1000 * times[idx];
    [...series.map((/** @type {number[]} */ values) => values[idx].toLocaleString("en")), `${day.format(at)}, ${hour.format(at)}`]
      .forEach((text, i) => (outputs[i].value = text));
  }

  /** @param {Element} label */
  const series = (label) => ({
    paths: uPlot.paths.bars({ size: [0.72, 28] }), width: 0, points: { show: false }, fill: () => getComputedStyle(label).color,
  });

  const options = {
    ...size(),
    padding: [12, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false }, sync: { key: "time" } },
    scales: {
      // Half a step at each end leaves room for the first and last bars.
      x: { range: (/** @type {any} */ { data: [times] }) => [1.5 * times[0] - times[1] / 2, 1.5 * times.at(-1) - times.at(-2) / 2] },
      y: { range: (/** @type {unknown} */ _, /** @type {number} */ __, /** @type {number} */ most) => [0, Math.max(most * 1.08, 4)] },
    },
    axes: [
      {
        ...axis, size: 26, space: 76, grid: { show: false },
        values: (/** @type {any} */ plot, /** @type {number[]} */ ticks) =>
          ticks.map((at) => (plot.scales.x.max - plot.scales.x.min > 2 * DAY && new Date(1000 * at).getHours() === 0 ? day : hour).format(1000 * at)),
      },
      {
        ...axis, size: 42, space: 26, incrs: counts, grid: { width: 1, stroke: () => getComputedStyle(box).outlineColor },
        values: (/** @type {unknown} */ _, /** @type {number[]} */ ticks) => ticks.map(compact.format),
      },
    ],
    series: [{}, ...labels.map(series)],
    hooks: { setCursor: [read] },
  };
  const plot = new uPlot(options, data, box);
  new ResizeObserver(() => plot.setSize(size())).observe(box);
  plots.set(figure, plot);
}

/** Draws or updates a chart, or hides one that has no series. @param {HTMLElement} figure @param {string} series */
export function showChart(figure, series) {
  figure.hidden = series === "";
  if (figure.hidden) return;
  if (plots.has(figure)) plots.get(figure).setData(JSON.parse(series));
  else draw(figure, JSON.parse(series));
}

export function recolorCharts() {
  plots.forEach((plot) => plot.redraw());
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolorCharts);
