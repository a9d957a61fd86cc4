// The lists beside the plan.

import { badge, cardHead } from "../kit/controls.js";
import { fill, h, refill } from "../kit/dom.js";
import { to } from "../kit/links.js";
import { empty } from "../kit/states.js";
import { duration, shapeOf } from "../kit/words.js";

const ACTIVE_S = 300;

export function zonesPanel(page, zones, camera) {
  const counts = new Map(zones.map((zone) => [zone.name, h("span.count")]));
  const site = page.site.name;
  const row = (zone) =>
    h(
      "li",
      h("a.grow", { href: to.zone(site, zone.name) }, h("b", zone.name), h("small", shapeOf(zone))),
      page.can("admin") &&
        h(
          "a.quiet",
          {
            href: to.site(site, { source: camera, edit: zone.name }),
            "aria-label": `Edit ${zone.name}`,
          },
          "Edit",
        ),
      counts.get(zone.name),
    );
  const element = h(
    "section.card",
    cardHead("Zones", zones.length > 0 && h("small", "Inside")),
    zones.length
      ? h("ul.rows.scrolls", zones.map(row))
      : empty("No zones yet", "Draw one, and Tarry learns what is usual there."),
  );
  function update(inside) {
    for (const zone of zones) {
      const count = zone.line ? "–" : (inside[zone.name] ?? 0);
      fill(counts.get(zone.name), count).toggleAttribute("data-busy", count > 0);
    }
  }
  return { element, update };
}

export function health(page, { state, heartbeat }) {
  if (state.silent) return badge("silent", "critical");
  const quietFor = (page.now() - Date.parse(state.newest_event)) / 1000;
  if (quietFor < ACTIVE_S) return badge("active", "good");
  return heartbeat ? badge("alive", "good") : badge("idle");
}

function lastEvent(page, { state }) {
  if (!state.newest_event) return "No events yet";
  const seconds = Math.round(Math.max(page.now() - Date.parse(state.newest_event), 0) / 1000);
  return `Last event ${duration(seconds < 120 ? seconds : seconds - (seconds % 60))} ago`;
}

export function sourcesPanel(page) {
  const list = h("ul.rows.scrolls");
  const row = (source) =>
    h(
      "li",
      h(
        "a.grow",
        { href: to.source(page.site.name, source.name) },
        h("b", source.name),
        h("small", lastEvent(page, source)),
      ),
      health(page, source),
    );
  const help =
    page.can("admin") && h("a.button", { href: to.start({ site: page.site.name }) }, "Connect one");
  const none = empty(
    "No sources yet",
    "A camera or reader appears here when it first posts.",
    help,
  );
  const silentFirst = (one, other) => other.state.silent - one.state.silent;
  function update(sources) {
    none.hidden = sources.length > 0;
    refill(list, sources.toSorted(silentFirst).map(row));
  }
  return { element: h("section.card", cardHead("Sources"), list, none), update };
}
