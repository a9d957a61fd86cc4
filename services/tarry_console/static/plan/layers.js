// What is drawn on a plan. Each function gives what `Plan.draw` takes.

import { svg } from "../kit/dom.js";
import { number } from "../kit/words.js";

const HEAT_LEVELS = 8;
const NAMED_TRACKS = 12;
const FEW_ZONES = 30;

export function line(plan, points) {
  const pixels = points.map((point) => plan.toScreen(point).map((value) => value.toFixed(1)));
  return pixels.length ? `M${pixels.join("L")}` : "";
}

export function box(plan, low, high) {
  const [one, other] = [plan.toScreen(low), plan.toScreen(high)];
  const [x, y] = [0, 1].map((axis) => Math.min(one[axis], other[axis]));
  return { x, y, width: Math.abs(one[0] - other[0]), height: Math.abs(one[1] - other[1]) };
}

export function dot(plan, selector, point, r, ...children) {
  const [cx, cy] = plan.toScreen(point);
  return svg(selector, { cx, cy, r }, ...children);
}

export function label(plan, point, text, above) {
  const [x, y] = plan.toScreen(point);
  return svg("text.label", { x, y: y - above }, text);
}

/** Points that enclose a zone. One that only events reach has none. */
export function corners({ polygon, circle, line: wire }) {
  if (circle)
    return [-1, 1].map((sign) => circle.center.map((value) => value + sign * circle.radius));
  return polygon ?? (wire ? [wire.start, wire.end] : []);
}

export function outline(plan, zone) {
  if (zone.circle)
    return dot(plan, "circle.area", zone.circle.center, zone.circle.radius * plan.scale);
  if (zone.line)
    return [svg("path.wire", { d: line(plan, corners(zone)) }), arrow(plan, zone.line)];
  const rings = [zone.polygon, ...(zone.holes ?? [])];
  return svg("path.area", { d: rings.map((ring) => `${line(plan, ring)}Z`).join("") });
}

function arrow(plan, { start, end, direction }) {
  if (direction === "both") return null;
  const [[x1, y1], [x2, y2]] = [plan.toScreen(start), plan.toScreen(end)];
  const turn =
    (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI + (direction === "left_to_right" ? 90 : -90);
  const transform = `translate(${(x1 + x2) / 2} ${(y1 + y2) / 2}) rotate(${turn})`;
  return svg("path.wire", { d: "M-10 0H12m-5 -5l5 5l-5 5", transform });
}

/** Something to go by where there is no picture. */
export function gridLayer(plan) {
  const step = plan.roundLength(100);
  const [one, other] = [plan.fromScreen([0, 0]), plan.fromScreen(plan.size)];
  return [0, 1].map((axis) => {
    const first = Math.ceil(Math.min(one[axis], other[axis]) / step);
    return Array.from({ length: plan.size[axis] / plan.scale / step + 1 }, (_, n) => {
      const value = (first + n) * step;
      const at = Math.round(plan.toScreen([value, value])[axis]) + 0.5;
      return [
        svg("path.grid", { d: axis ? `M0 ${at}H${plan.size[0]}` : `M${at} 0V${plan.size[1]}` }),
        svg("text.grid", axis ? { x: 4, y: at - 4 } : { x: at + 4, y: 13 }, number(value, 4)),
      ];
    });
  });
}

export const zonesLayer =
  (zones, { inside = {}, link } = {}) =>
  (plan) =>
    zones.map((zone) => {
      const pixels = corners(zone).map((point) => plan.toScreen(point));
      if (!pixels.length) return null;
      const [xs, ys] = [0, 1].map((axis) => pixels.map((pixel) => pixel[axis]));
      const [left, right] = [Math.min(...xs), Math.max(...xs)];
      const text = inside[zone.name] > 0 ? `${zone.name} · ${inside[zone.name]}` : zone.name;
      const hasRoom = zones.length <= FEW_ZONES || right - left > 7 * text.length;
      return svg(
        link ? "a.zone" : "g.zone",
        // The list beside the plan is the keyboard's way to a zone.
        { href: link?.(zone), tabindex: link && -1, "data-busy": inside[zone.name] > 0 },
        svg("title", text),
        outline(plan, zone),
        hasRoom && svg("text.label", { x: (left + right) / 2, y: Math.min(...ys) - 6 }, text),
      );
    });

/** Each track has a name and its `points`, the last of which is where it is. */
export const tracksLayer = (tracks) => (plan) => [
  svg("path.trail", { d: tracks.map(({ points }) => line(plan, points)).join("") }),
  tracks.map(({ name, points }) => [
    dot(plan, "circle.track", points.at(-1), tracks.length > 100 ? 3.5 : 5, svg("title", name)),
    tracks.length <= NAMED_TRACKS && label(plan, points.at(-1), name.slice(0, 24), -19),
  ]),
];

export function heatLayer({ cell, cells }) {
  // By logarithm, or one place where people stand would leave all the paths invisible.
  const logs = cells.map(([, , share]) => Math.log(share));
  const [low, high] = [Math.min(...logs), Math.max(...logs)];
  const level = (n) =>
    high > low ? Math.round(((logs[n] - low) / (high - low)) * (HEAT_LEVELS - 1)) : 4;
  const levels = Map.groupBy(cells, (_, n) => level(n));
  return (plan) =>
    [...levels].map(([n, squares]) => {
      const side = cell * plan.scale;
      const square = ([x, y]) => `${line(plan, [[x, y]])}h${side}v${side * plan.down}h${-side}Z`;
      return svg("path", { "data-level": n, d: squares.map(square).join("") });
    });
}
