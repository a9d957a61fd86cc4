// How strange each window of one day was.

import { chart } from "../kit/chart.js";
import { iso } from "../kit/clock.js";
import { empty } from "../kit/states.js";
import { number } from "../kit/words.js";

/** `scene` has the `rule` and the `source`. */
export async function scoresChart(page, scene, day, mark) {
  const span = page.clock.span(day);
  const windows = await page.api.all("/movement/windows", {
    ...scene,
    from: iso(span[0]),
    to: iso(span[1]),
  });
  if (!windows.length) return empty("Nobody moved on this day");
  const points = windows.map(({ start, end, score, threshold }) => ({
    start: Date.parse(start),
    end: Date.parse(end),
    value: score,
    threshold,
  }));
  const label = "The score of each window over the day. Arrow keys read each one.";
  return chart({ points, span, mark, label, clock: page.clock, say: number });
}
