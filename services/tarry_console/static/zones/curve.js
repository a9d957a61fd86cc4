// One rule's day, as a chart.

import { chart } from "../kit/chart.js";
import { duration, METRICS, number, plain } from "../kit/words.js";

export const hasCurve = (rule) => ["baseline", "limit"].includes(rule.kind);

export const titleOf = (rule) =>
  rule.metric === "presence"
    ? "Visits at unusual times"
    : (METRICS[rule.metric]?.title ?? plain(rule.kind));

export function describe(rule, curve) {
  const { width, shift } = rule.window;
  const paper = rule.method === "mean_sigma";
  return [
    `${duration(width)} windows${shift && shift < width ? ` every ${duration(shift)}` : ""}`,
    rule.class && `class ${rule.class}`,
    rule.kind === "limit" && "fixed limit",
    paper ? `μ + ${number(rule.alpha)}σ` : curve.days && `as on ${curve.days}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** `trial` holds the thresholds of another budget, for every kind of day. */
export function curveChart(page, rule, curve, { trial = [], mark } = {}) {
  const span = page.clock.span(curve.day);
  const tried = new Map(
    trial.filter((row) => row.days === curve.days).map((row) => [row.slot, row.threshold]),
  );
  // Sliding windows overlap, so each is drawn over the step that ends it.
  const points = curve.points.map((point, n) => ({
    ...point,
    since: point.start,
    start: n ? Date.parse(curve.points[n - 1].end) : span[0],
    end: Date.parse(point.end),
    trial: tried.get(point.slot),
  }));
  const label = `${titleOf(rule)} over the day. Arrow keys read each window.`;
  return chart({ points, span, mark, label, clock: page.clock, say: METRICS[curve.metric].say });
}
