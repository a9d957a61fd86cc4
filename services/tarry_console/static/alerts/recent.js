// The newest alerts, under the plan.

import { cardHead } from "../kit/controls.js";
import { h, refill } from "../kit/dom.js";
import { to } from "../kit/links.js";
import { empty } from "../kit/states.js";
import { followFeed } from "./feed.js";
import { alertRow } from "./rows.js";

export function recentAlerts(page) {
  const body = h("div", h("div.state.loading", h("p", "Loading…")));
  followFeed(page, async () => {
    const { items } = await page.api.get("/alerts", { limit: 3 });
    const rows = items.map((alert) => alertRow(page, alert));
    refill(body, rows.length ? h("ul.rows", rows) : empty("No alerts"));
  });
  return h(
    "section.card",
    cardHead("Latest alerts", h("a", { href: to.alerts(page.site.name) }, "All alerts")),
    body,
  );
}
