// All of a site's zones, and how far each has got with learning.

import { badge, heading, table } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { to } from "../kit/links.js";
import { empty } from "../kit/states.js";
import { number, shapeOf } from "../kit/words.js";
import { trainButton } from "./training.js";

export function learning(state) {
  if (state.status === "learning")
    return badge(`learning: ${state.days} of ${state.days_needed} days`, "low");
  return state.status === "active" ? badge("watching", "good") : badge("untrained");
}

export async function zonesPage(page) {
  const { api, site } = page;
  const [zones, rules, occupancy] = await Promise.all([
    api.all("/zones"),
    api.all("/rules"),
    api.get("/occupancy"),
  ]);
  const rulesOf = Map.groupBy(rules, (rule) => rule.zone);

  function row(zone) {
    const own = rulesOf.get(zone.name) ?? [];
    const slowest = own.find((rule) => rule.state.status !== "active") ?? own[0];
    return h(
      "tr",
      h("td", h("a.whole", { href: to.zone(site.name, zone.name) }, h("b", zone.name))),
      h("td.muted", shapeOf(zone)),
      h("td", slowest ? learning(slowest.state) : badge("no rules")),
      h("td", own.length),
      h("td", number(zone.budget ?? site.budget, 3)),
      h("td", zone.line ? "–" : occupancy.zones[zone.name]),
    );
  }

  const body = h("section.card.wide");
  function draw(wanted) {
    const found = zones.filter((zone) => zone.name.toLowerCase().includes(wanted.toLowerCase()));
    const none = zones.length
      ? empty("No zone has such a name")
      : empty("No zones yet", "Draw one on the site's plan.");
    fill(
      body,
      found.length
        ? table(
            ["Zone", "Shape", "State", "Rules", "False alerts a week", "Inside"],
            found.map(row),
          )
        : none,
    );
  }
  draw("");
  const oninput = (event) => draw(event.target.value);
  const filter = h("input", {
    type: "search",
    placeholder: "Find a zone",
    "aria-label": "Find a zone",
    oninput,
  });
  return [
    heading("Zones", site.name, filter, trainButton(page, page.clock.day(occupancy.at))),
    body,
  ];
}
