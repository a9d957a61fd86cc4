// A value over time against what is usual and its threshold.

import { HOUR } from "./clock.js";
import { legend } from "./controls.js";
import { fill, h, svg } from "./dom.js";
import { duration } from "./words.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [54, 18, 10, 24];
const ROUND_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600];
const SERIES = { value: "Value", mean: "Mean", threshold: "Threshold", trial: "Trial threshold" };

/** Each point has a `start` and an `end`, and any of `SERIES`. `mark` is an instant to point at. */
export function chart({ points, span, clock, say, label, mark }) {
  const picture = svg("svg", { role: "img", tabindex: 0, "aria-label": label });
  const readout = h("p.readout", { "aria-live": "polite" });
  const cursor = svg("rect.cursor", { y: TOP });
  const shown = Object.keys(SERIES).filter((name) => points.some((point) => point[name] != null));
  const levels = ticks(
    Math.max(0, ...points.flatMap((p) => shown.map((name) => p[name] ?? 0))),
    say,
  );
  const isBlank = !points.some((each) => shown.some((name) => each[name] > 0));
  let [width, height, current] = [0, 0, -1];
  const x = (time) => LEFT + ((time - span[0]) / (span[1] - span[0])) * (width - LEFT - RIGHT);
  const y = (value) => height - BOTTOM - (value / levels.at(-1)) * (height - TOP - BOTTOM);

  function bars(wanted) {
    const bar = (point) => {
      const room = x(point.end) - x(point.start);
      const gap = room > 6 ? 1 : Math.min((room - 1.5) / 2, 0);
      return `M${x(point.start) + gap} ${y(0)}V${y(point.value)}H${x(point.end) - gap}V${y(0)}`;
    };
    return points
      .filter((point) => point.value > 0 && isOver(point) === wanted)
      .map(bar)
      .join("");
  }

  function line(name) {
    const step = (point, n) => {
      const joined = points[n - 1]?.[name] != null;
      const start = `${joined ? "L" : "M"}${x(point.start)} ${y(point[name])}`;
      return point[name] == null ? "" : `${start}H${x(point.end)}`;
    };
    return svg(`path.line.${name}`, { d: points.map(step).join("") });
  }

  function draw() {
    const level = (value) => [
      svg("line.rule", { x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text.level", { x: LEFT - 8, y: y(value) + 4 }, value ? say(value) : "0"),
    ];
    const hour = (time) => svg("text.hour", { x: x(time), y: height - 6 }, clock.minute(time));
    cursor.setAttribute("height", height - TOP - BOTTOM);
    fill(
      picture,
      levels.map(level),
      hours(span, width).map(hour),
      cursor,
      mark && svg("path.mark", { d: `M${x(mark)} ${y(0)}V${TOP}l-4 -7h8l-4 7` }),
      svg("path.value", { d: bars(false) }),
      svg("path.over", { d: bars(true) }),
      shown.filter((name) => name !== "value").map(line),
      isBlank && svg("text.hour", { x: (LEFT + width) / 2, y: height / 3 }, "Nothing on this day"),
    );
  }

  function point(index) {
    const found = points[(current = index)];
    cursor.setAttribute("x", found ? x(found.start) : 0);
    cursor.setAttribute("width", found ? Math.max(x(found.end) - x(found.start), 1) : 0);
    if (!found) return fill(readout);
    const parts = shown.filter((name) => found[name] != null);
    const values = parts.map((name) => ` · ${SERIES[name].toLowerCase()} ${say(found[name])}`);
    fill(readout, `${clock.minute(found.since ?? found.start)}–${clock.minute(found.end)}`, values);
  }

  picture.addEventListener("pointermove", (event) => {
    const at = event.clientX - picture.getBoundingClientRect().left;
    point(points.findIndex((each) => x(each.end) > at));
  });
  picture.addEventListener("pointerleave", () => point(-1));
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -12, PageDown: 12 }[event.key];
    if (!step) return;
    event.preventDefault();
    point(Math.min(Math.max(current + step, 0), points.length - 1));
  });

  const keys = [
    ...shown.map((name) => [name, SERIES[name]]),
    points.some(isOver) && ["over", "Above"],
  ];
  const element = h("figure.chart", picture, h("figcaption", legend(keys), readout));
  new ResizeObserver(([entry]) => {
    ({ width, height } = entry.contentRect);
    if (width) draw();
  }).observe(picture);
  return element;
}

const isOver = (point) => point.threshold != null && point.value > point.threshold;

function ticks(highest, say) {
  const least = (highest || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(least));
  const decimal = [1, 2, 5, 10].map((each) => each * power);
  const step = [...(say === duration ? ROUND_SECONDS : []), ...decimal].find((s) => s >= least);
  return Array.from({ length: Math.ceil((highest || 1) / step) + 1 }, (_, n) => n * step);
}

function hours([start, end], width) {
  const step = [1, 2, 3, 6, 12].find((n) => (n * HOUR * width) / (end - start) > 62) ?? 24;
  return Array.from({ length: (end - start) / HOUR / step + 1 }, (_, n) => start + n * step * HOUR);
}
