// A site's alerts as they come, or those of a back-test.

import { iso } from "../kit/clock.js";
import { action, field, heading, select } from "../kit/controls.js";
import { h, refill } from "../kit/dom.js";
import { remember, to } from "../kit/links.js";
import { empty, load } from "../kit/states.js";
import { plain } from "../kit/words.js";
import { backtests, findings } from "./backtests.js";
import { followFeed } from "./feed.js";
import { alertRow } from "./rows.js";
import { silencesCard } from "./silences.js";

const PAGE = 50;
const STATUSES = ["open", "acknowledged", "closed", "silenced", "withdrawn"];
const SEVERITIES = ["critical", "high", "medium", "low", "info"];
const RAISED = "raised";

export async function alertsPage(page) {
  const { api, site, query } = page;
  const [zones, tests, newest] = await Promise.all([
    api.all("/zones"),
    backtests(page),
    api.get("/alerts", { limit: 1 }),
  ]);
  const origin = query.origin || (!newest.items.length && tests[0]?.id) || RAISED;

  const any = (values) => [["", "Any"], ...values.map((value) => [value, plain(value)])];
  const origins = [
    [RAISED, "Raised live"],
    ...tests.map(({ id, request }) => [id, `Back-test, ${request.from} to ${request.to}`]),
  ];
  const inputs = {
    origin: select(origins, origin),
    status: select(any(STATUSES), query.status),
    severity: select(any(SEVERITIES), query.severity),
    zone: select([["", "Any"], ...zones.map((zone) => zone.name)], query.zone),
    day: h("input", { type: "date", value: query.day, min: "1971-01-01", max: "2199-12-31" }),
  };
  const chosen = () =>
    Object.fromEntries(
      Object.entries(inputs).map(([name, input]) => [
        name,
        input.validity.valid ? input.value : "",
      ]),
    );
  const [list, silences] = [h("section.card"), silencesCard(page)];
  const exportButton = action("button", "Export CSV", () =>
    api.download("/alerts", { ...asQuery(chosen()), format: "csv" }, `${site.name}-alerts.csv`),
  );
  const tested = new Map();
  let [cursors, turn] = [[], 0];

  function asQuery({ status, severity, zone, day }) {
    const [from, until] = day ? page.clock.span(day).map(iso) : [];
    return { status, severity, zone, from, to: until };
  }

  async function fetchPage(filters) {
    const job = filters.origin;
    if (job === RAISED) {
      return api.get("/alerts", { ...asQuery(filters), limit: PAGE, after: cursors.at(-1) });
    }
    if (!tested.has(job)) tested.set(job, await findings(page, job));
    const isWanted = (alert) =>
      ["zone", "severity"].every((name) => !filters[name] || alert[name] === filters[name]) &&
      (!filters.day || page.clock.day(alert.time) === filters.day);
    const [all, end] = [tested.get(job).filter(isWanted), (cursors.length + 1) * PAGE];
    return { items: all.slice(end - PAGE, end), has_more: all.length > end, job };
  }

  async function rows(news = []) {
    const { origin: _, ...filters } = chosen();
    const { items, has_more: hasMore, next_cursor: next, job } = await fetchPage(chosen());
    if (!items.length && !cursors.length) {
      if (Object.values(filters).some(Boolean))
        return empty("No alerts match", "Try fewer filters.");
      return empty(
        "No alerts",
        job ? "This back-test raised none." : "New ones appear here as they are raised.",
      );
    }
    const fresh = new Set(
      news.filter((record) => record.action === "opened").map((record) => record.alert_id),
    );
    const button = (label, enabled, others) =>
      h(
        "button.small",
        { disabled: !enabled, onclick: () => show(others).then(focusFirst) },
        label,
      );
    return [
      h(
        "ul.rows",
        items.map((alert) => alertRow(page, alert, { job, isNew: fresh.has(alert.alert_id) })),
      ),
      (hasMore || cursors.length > 0) &&
        h(
          "footer",
          button("Newer", cursors.length, cursors.slice(0, -1)),
          h("small", `Page ${cursors.length + 1}`),
          button("Older", hasMore, [...cursors, next]),
        ),
    ];
  }

  const focusFirst = () => list.querySelector("a")?.focus();

  function show(others) {
    [cursors, turn] = [others, turn + 1];
    inputs.status.disabled = exportButton.hidden = inputs.origin.value !== RAISED;
    return load(list, rows);
  }

  function onchange() {
    remember(to.alerts(site.name, chosen()));
    show([]);
  }

  await show([]);
  followFeed(page, async (news) => {
    const before = turn;
    const [content] = await Promise.all([
      inputs.origin.value === RAISED && rows(news),
      silences.update(),
    ]);
    if (content && before === turn) refill(list, content);
  });
  const labels = {
    origin: tests.length > 0 && "Show",
    status: "Status",
    severity: "Severity",
    zone: "Zone",
    day: "Day",
  };
  const filters = Object.entries(inputs).map(
    ([name, input]) => labels[name] && field(labels[name], input),
  );
  return [
    heading("Alerts", `${site.name} · times in ${site.timezone}`, exportButton),
    h("div.fields.filters", { onchange }, filters),
    silences.element,
    list,
  ];
}
