// One alert: what happened, how it compares with the usual, and who was there.

import { Problem } from "../kit/api.js";
import { badge, cardHead, facts } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { path, to } from "../kit/links.js";
import { empty, loaded } from "../kit/states.js";
import { duration, METRICS, number, plain } from "../kit/words.js";
import { scoresChart } from "../movement/scores.js";
import { curveChart, describe, hasCurve, titleOf } from "../zones/curve.js";
import { followFeed } from "./feed.js";
import { replay } from "./replay.js";
import { triageButtons } from "./triage.js";

export async function alertPage(page, { alert: id }) {
  const read = () => page.root.get(path`/alerts/${id}`);
  let alert = await read();
  page.enter(alert.site);
  const { zones, rule } = await settingOf(page, alert);
  const top = h("div.stack");

  function draw() {
    const hadFocus = top.contains(document.activeElement);
    fill(
      top,
      summary(page, alert, rule, zones, badge(alert.status), triageButtons(page, alert, update)),
    );
    if (hadFocus) top.querySelector("button")?.focus();
  }

  async function update() {
    const now = await read();
    if (JSON.stringify(now) === JSON.stringify(alert)) return;
    alert = now;
    draw();
  }

  draw();
  followFeed(
    page,
    (news) => (!news.length || news.some((record) => record.alert_id === id)) && update(),
  );
  return [back(page), top, evidence(page, alert, rule, zones)];
}

export async function testedAlertPage(page, { job: jobId, alert: id }) {
  const job = await page.root.get(path`/jobs/${jobId}`);
  const alert = job.result?.alerts?.find((each) => String(each.id) === id);
  if (!alert || job.site !== page.site.name)
    throw new Problem(404, "That back-test has no such alert.");
  const { zones, rule } = await settingOf(page, alert);
  return [
    back(page, { origin: jobId }),
    summary(page, alert, rule, zones, badge("back-test")),
    evidence(page, alert, rule, zones),
  ];
}

const back = (page, query) => h("a.back", { href: to.alerts(page.site.name, query) }, "‹ Alerts");

/** An alert outlasts its zone and its rule, so either may be gone. */
async function settingOf(page, alert) {
  const zones = await page.api.all("/zones");
  const scope = alert.zone
    ? zones.some((zone) => zone.name === alert.zone) && { zone: alert.zone }
    : { kind: "movement" };
  const rules = scope ? await page.api.all("/rules", scope) : [];
  return { zones, rule: rules.find((each) => each.name === alert.rule) };
}

function summary(page, alert, rule, zones, status, buttons) {
  const say = (value) => value != null && (METRICS[rule?.metric]?.say ?? number)(value);
  const day = page.clock.day(alert.time);
  const stillThere = zones.some((zone) => zone.name === alert.zone);
  const [lead, ...also] =
    alert.episodes?.length > 1 ? alert.episodes.map((each) => each.message) : [alert.message];
  const site = page.site.name;
  return [
    h(
      "div.heading",
      h(
        "div.stack.tight",
        h("div.row", badge(alert.severity), status),
        h("h1.sentence", lead),
        also.map((text) => h("p", text)),
      ),
      h("div.row", buttons),
    ),
    h(
      "section.card.padded",
      facts([
        [
          "Time",
          h(
            "a",
            {
              href: to.site(site, { at: alert.time, source: alert.source }),
              title: `In ${page.site.timezone}`,
            },
            page.clock.full(alert.time),
          ),
        ],
        [
          "Zone",
          stillThere
            ? h("a", { href: to.zone(site, alert.zone, { day }) }, alert.zone)
            : alert.zone,
        ],
        ["Rule", alert.rules.join(", ") || alert.rule],
        ["Reason", alert.reason && plain(alert.reason)],
        ["Peak", say(alert.peak)],
        ["Threshold", say(alert.threshold)],
        ["By chance", alert.rarity_days && rarity(alert.rarity_days)],
        ["Source", alert.source],
        ["Tracks", alert.tracks.join(", ")],
        [
          "Verdict",
          alert.verdict !== null && (alert.verdict ? "A real incident" : "A false alert"),
        ],
        ["Comment", alert.comment],
      ]),
    ),
  ];
}

function rarity(days) {
  if (days > 36_500) return "Under once a century";
  return `Once in ${days > 730 ? `${number(days / 365, 0)} years` : duration(days * 86_400)}`;
}

function evidence(page, alert, rule, zones) {
  const [day, mark] = [page.clock.day(alert.time), Date.parse(alert.time)];
  const note = h("small");

  async function curve() {
    if (rule?.kind === "movement" && rule.state.model)
      return scoresChart(
        page,
        { rule: rule.name, source: page.site.units === "px" ? alert.source : null },
        day,
        mark,
      );
    if (!rule || !hasCurve(rule))
      return empty("No chart", "Only learned rules and limits have one.");
    const found = await page.api.get(path`/rules/${rule.name}/curve`, { day });
    const isNewer =
      rule.state.model !== alert.versions.model || rule.version !== alert.versions.rule;
    fill(note, describe(rule, found), isNewer && " · the rule as it is now, not as it was");
    return curveChart(page, rule, found, { mark });
  }

  return h(
    "div.halves",
    h("section.card", cardHead(rule ? titleOf(rule) : "Chart", note), loaded("div.tall", curve)),
    h(
      "section.card",
      cardHead("Replay"),
      loaded("div", () => replay(page, alert, zones)),
    ),
  );
}
