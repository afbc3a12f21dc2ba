// The loss curve of a training run.
import { $, make, shape } from "./dom.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [240, 40, 12, 12, 24];
const SERIES = [
  { column: 1, name: "Learned pieces", colour: "part-1" },
  { column: 2, name: "Held-out pieces", colour: "part-0" },
];

/** About four round numbers that span `low` to `high`. */
function ticks(low, high) {
  const rough = Math.max(high - low, 0.04) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first + 1, 2);
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

/** Each point is [epoch, bits on the learned pieces, bits on the held-out ones]; either may be null. */
export function drawCurve(curve) {
  const values = curve.flatMap((point) => point.slice(1)).filter((bits) => bits !== null);
  $("chart").hidden = !values.length;
  const width = $("curve").clientWidth;
  if (!values.length || !width) return;
  const [xs, ys] = [ticks(0, Math.max(curve.at(-1)[0], 1)), ticks(Math.min(...values), Math.max(...values))];
  const x = (epoch) => LEFT + (epoch / xs.at(-1)) * (width - LEFT - RIGHT);
  const y = (bits) => TOP + ((ys.at(-1) - bits) / (ys.at(-1) - ys[0])) * (HEIGHT - TOP - BOTTOM);
  $("curve").setAttribute("height", HEIGHT);
  $("curve").replaceChildren(
    ...ys.map((bits) => shape("line", { x1: LEFT, x2: width - RIGHT, y1: y(bits), y2: y(bits) })),
    ...ys.map((bits) => shape("text", { x: LEFT - 8, y: y(bits) + 4, "text-anchor": "end" }, bits)),
    ...xs.map((epoch) => shape("text", { x: x(epoch), y: HEIGHT - 4, "text-anchor": "middle" }, epoch)),
  );
  $("curve-legend").replaceChildren();
  for (const { column, name, colour } of SERIES) {
    const known = curve.filter((point) => point[column] !== null);
    if (!known.length) continue;
    const points = known.map((point) => [x(point[0]), y(point[column])]);
    const [cx, cy] = points.at(-1);
    $("curve").append(
      shape("polyline", { class: colour, points: points.join(" ") }),
      shape("circle", { class: colour, cx, cy, r: 4 }),
    );
    $("curve-legend").append(make("li", { className: colour }, `${name} ${known.at(-1)[column].toFixed(2)}`));
  }
  const [best] = curve.filter((point) => point[2] !== null).sort((a, b) => a[2] - b[2]);
  if (best) $("curve").append(shape("circle", { class: "best", cx: x(best[0]), cy: y(best[2]), r: 7 }));
  $("ring-note").hidden = !best;
}
