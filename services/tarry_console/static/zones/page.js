// One zone: each rule's metric over a day, against its mean and threshold.

import { longDay } from "../kit/clock.js";
import { cardHead, dayPicker, heading } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { path, remember, to } from "../kit/links.js";
import { empty, keep, load } from "../kit/states.js";
import { shapeOf } from "../kit/words.js";
import { budgetCard } from "./budget.js";
import { curveChart, describe, hasCurve, titleOf } from "./curve.js";
import { learning } from "./list.js";

const REFRESH_MS = 30_000;

export async function zonePage(page, { zone: name }) {
  const { api, site } = page;
  const zone = await api.get(path`/zones/${name}`);
  const [rules, occupancy] = await Promise.all([
    api.all("/rules", { zone: name }),
    api.get("/occupancy"),
  ]);
  const newestDay = page.clock.day(occupancy.at);
  const charted = rules
    .filter(hasCurve)
    .sort((one, other) => other.state.automatic - one.state.automatic);
  const [charts, subtitle] = [h("div.charts"), h("span")];
  let [day, curves, trial] = [page.query.day ?? newestDay, [], {}];

  const card = (rule, n) =>
    h(
      "section.card",
      h(
        "header",
        h("div", h("h2", titleOf(rule)), h("small", describe(rule, curves[n]))),
        h("small", rule.name),
      ),
      curveChart(page, rule, curves[n], { trial: trial[rule.name] }),
    );
  const draw = () =>
    charted.length
      ? charted.map(card)
      : h("div.card", empty("No curves", "This zone has no learned rule and no limit."));

  async function fetchDay() {
    const asked = day;
    const found = await Promise.all(
      charted.map((rule) => api.get(path`/rules/${rule.name}/curve`, { day })),
    );
    if (asked !== day) return;
    curves = found;
    fill(subtitle, `${shapeOf(zone)} · ${longDay(day)} · times in ${site.timezone}`);
  }
  const show = () =>
    load(charts, () => fetchDay().then(() => curves.length === charted.length && draw()));

  function chooseDay(chosen) {
    remember(to.zone(site.name, name, { day: (day = chosen) }));
    show();
  }

  function onTrial(thresholds) {
    trial = thresholds;
    if (curves.length) fill(charts, draw());
  }

  await show();
  let fetched = Date.now();
  keep(page.signal, 1000, async () => {
    const isBeingRead = charts.matches(":focus-within");
    if (day !== page.clock.day(page.now()) || isBeingRead || Date.now() - fetched < REFRESH_MS)
      return;
    await fetchDay();
    fetched = Date.now();
    fill(charts, draw());
  });

  const ruleRow = (rule) =>
    h("li", h("span.grow", h("b", titleOf(rule)), h("small", rule.name)), learning(rule.state));
  const tools = [
    dayPicker(day, chooseDay),
    h("a.button", { href: to.alerts(site.name, { zone: name }) }, "Alerts"),
    page.can("admin") && h("a.button", { href: to.site(site.name, { edit: name }) }, "Edit shape"),
  ];
  const budgeted = rules.filter((rule) => rule.method === "calibrated");
  const isTrained = budgeted.some((rule) => rule.state.model);
  const side = [
    budgeted.length > 0 && budgetCard(page, zone, { newestDay, isTrained, onTrial }),
    rules.length > 0 && h("section.card", cardHead("Rules"), h("ul.rows", rules.map(ruleRow))),
  ];
  return [heading(name, subtitle, tools), h("div.columns", charts, h("div.stack", side))];
}
