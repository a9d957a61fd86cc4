// Tries another budget of false alerts on the last two weeks, before it is saved.

import { addDays, longDay } from "../kit/clock.js";
import { Api } from "../kit/api.js";
import { action, badge, cardHead } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { go, path } from "../kit/links.js";
import { load, toast } from "../kit/states.js";
import { count, duration, number } from "../kit/words.js";

const STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1, 2, 4, 7, 14, 30];
const DAYS = 14;
const LISTED = 50;
const SETTLE_MS = 250;

const spoken = (budget) =>
  budget >= 1 ? `${number(budget)} a week` : `One in ${duration((7 * 86_400) / budget)}`;

/** `onTrial` gets each rule's thresholds under the budget that is being tried. */
export function budgetCard(page, zone, { newestDay, isTrained, onTrial }) {
  const saved = zone.budget ?? page.site.budget;
  const shown = h("strong.figure", spoken(saved));
  const note = h(
    "p.muted",
    "How often this zone may raise an alert by chance. More catches milder departures.",
  );
  const card = (...more) =>
    h("section.card", cardHead("False-alert budget"), h("div.padded.stack.tight", shown, more));
  if (!page.can("admin")) return card(note);
  if (!isTrained) return card(note, h("small", "Another can be tried once the zone is trained."));

  const days = { from: addDays(newestDay, 1 - DAYS), to: newestDay };
  const steps = [...new Set([...STEPS, saved])].sort((one, other) => one - other);
  const slider = h("input", {
    type: "range",
    max: steps.length - 1,
    value: steps.indexOf(saved),
    "aria-label": "False-alert budget",
  });
  const chosen = () => steps[slider.value];
  const outcome = h("div.stack.tight", { "aria-live": "polite" });
  const results = new Map();
  let timer;

  async function backtest(budget) {
    const { id } = await page.api.post("/backtests", { ...days, zone: zone.name, budget });
    // Also if the page has been left, so that trials do not pile up among the site's jobs.
    const forget = () => new Api().delete(path`/jobs/${id}`).catch(() => {});
    const { alerts, thresholds } = await page.api.result(id).finally(forget);
    // The zone's other rules raise the same whatever its budget.
    return { alerts: alerts.filter((alert) => Object.hasOwn(thresholds, alert.rule)), thresholds };
  }

  async function resultOf(budget) {
    if (!results.has(budget)) results.set(budget, await backtest(budget));
    return results.get(budget);
  }

  async function compare() {
    const budget = chosen();
    const [before, after] = [await resultOf(saved), await resultOf(budget)];
    if (budget === chosen()) onTrial(budget === saved ? {} : after.thresholds);
    const row = (alert) =>
      h(
        "li",
        { title: alert.message },
        h("span.grow", h("b", page.clock.full(alert.time)), h("small", alert.rule)),
        badge(alert.severity),
      );
    return [
      h(
        "p",
        h("b", count(after.alerts.length, "alert")),
        ` in the ${DAYS} days to ${longDay(days.to)}`,
        budget === saved ? "." : `, against ${before.alerts.length} as saved.`,
      ),
      after.alerts.length > 0 &&
        h("ul.rows.scrolls.boxed", { tabindex: 0 }, after.alerts.slice(-LISTED).reverse().map(row)),
      budget !== saved && action("button.primary", "Save this budget", () => save(budget)),
    ];
  }

  async function save(budget) {
    const address = path`/zones/${zone.name}`;
    await page.api.put(address, { ...(await page.api.get(address)), budget });
    const [refit] = (await page.api.get("/jobs", { kind: "refit", limit: 1 })).items;
    toast("Budget saved.");
    if (refit) await page.api.result(refit.id);
    go();
  }

  slider.ariaValueText = spoken(saved);
  slider.addEventListener("input", () => {
    slider.ariaValueText = shown.textContent = spoken(chosen());
    fill(outcome, h("div.state.loading", h("p", "Back-testing…")));
    clearTimeout(timer);
    timer = setTimeout(() => load(outcome, compare), SETTLE_MS);
  });
  fill(
    outcome,
    h("small", "Move it to see what it would have raised. Nothing changes until you save."),
  );
  return card(
    slider,
    h("div.ends", h("small", "Fewer alerts"), h("small", "More alerts")),
    note,
    outcome,
  );
}
