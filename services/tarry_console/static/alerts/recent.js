// The newest alerts, under the plan. Until one is raised live, they are the latest back-test's.

import { cardHead } from "../kit/controls.js";
import { h, refill } from "../kit/dom.js";
import { to } from "../kit/links.js";
import { empty } from "../kit/states.js";
import { backtests, findings } from "./backtests.js";
import { followFeed } from "./feed.js";
import { alertRow } from "./rows.js";

const SHOWN = 3;

export function recentAlerts(page) {
  const body = h("div", h("div.state.loading", h("p", "Loading…")));
  followFeed(page, async () => {
    const { items } = await page.api.get("/alerts", { limit: SHOWN });
    const job = !items.length && (await backtests(page))[0]?.id;
    const alerts = job ? (await findings(page, job)).slice(0, SHOWN) : items;
    const rows = alerts.map((alert) => alertRow(page, alert, { job }));
    refill(body, rows.length ? h("ul.rows", rows) : empty("No alerts"));
  });
  return h(
    "section.card",
    cardHead("Latest alerts", h("a", { href: to.alerts(page.site.name) }, "All alerts")),
    body,
  );
}
