// Alerts in a list.

import { longDay } from "../kit/clock.js";
import { badge } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { to } from "../kit/links.js";

/** `job` is the back-test that it is from, if it was never really raised. */
export function alertRow(page, alert, { job, isNew } = {}) {
  const href = job ? to.tested(page.site.name, job, alert.id) : to.alert(alert.alert_id);
  const about = [alert.rule, alert.track && `track ${alert.track}`].filter(Boolean).join(" · ");
  return h(
    "li.alert",
    { "data-new": isNew, "data-status": alert.status },
    h(
      "span.when",
      h("b", page.clock.second(alert.time)),
      h("small", longDay(page.clock.day(alert.time))),
    ),
    h("span.severity", badge(alert.severity)),
    h("a.grow.whole", { href }, h("span.message", alert.message), h("small", about)),
    job ? badge("back-test") : badge(alert.status),
  );
}
