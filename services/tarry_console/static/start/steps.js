// Leads a newcomer through a site, a zone, a key and a first request.

import { iso } from "../kit/clock.js";
import { field, form, heading, select, SLUG, snippet } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { path, remember, to } from "../kit/links.js";
import { empty, keep } from "../kit/states.js";
import { corners } from "../plan/layers.js";

const UNITS = [
  ["m", "Metres on a floor plan"],
  ["px", "Pixels of each camera"],
];

export async function startPage(page) {
  if (!page.can("admin")) {
    return h(
      "div.card",
      empty("Nothing to show yet", "Setting up a site takes a key with the scope admin."),
    );
  }
  const steps = h("ol.steps");
  const made = { site: page.sites.find((site) => site.name === page.query.site)?.name };
  if (made.site) {
    page.enter(made.site);
    const [zone] = (await page.api.get("/zones", { limit: 1 })).items;
    if (zone)
      Object.assign(made, {
        zone: zone.name,
        center: zone.circle?.center ?? corners(zone)[0] ?? [0, 0],
      });
  }

  function draw() {
    const next = STEPS.findIndex(([name]) => !made[name]);
    const item = ([name, title, body], n) =>
      h(
        "li.card.padded",
        { "data-state": n < next ? "done" : n === next ? "now" : "later" },
        h("h2", title, n < next && h("span.muted", made[name])),
        n === next && body(page, made, draw),
      );
    fill(steps, STEPS.map(item)).querySelector("input, pre")?.focus();
  }

  draw();
  const title = page.sites.length ? "Set up a site" : "Welcome to Tarry";
  return h("div.narrow", heading(title, "Four steps to the first position."), steps);
}

const STEPS = [
  ["site", "Name a site", siteStep],
  ["zone", "Add a zone", zoneStep],
  ["keyName", "Make a key for the cameras", keyStep],
  ["never", "Send a position", sendStep],
];

function siteStep(page, made, next) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([here, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  const fields = h(
    "div.fields",
    field("Site name", h("input", { name: "name", placeholder: "hq", ...SLUG })),
    field("Time zone", select(zones, here, { name: "timezone" })),
    field("Positions are in", select(UNITS, "m", { name: "units" })),
  );
  return form(fields, "Create site", async ({ name, ...settings }) => {
    if (page.sites.some((site) => site.name === name))
      throw new Error(`There is a site ${name} already.`);
    page.sites.push(await page.root.put(path`/sites/${name}`, settings));
    page.enter((made.site = name));
    remember(to.start({ site: name }));
    next();
  });
}

function zoneStep(page, made, next) {
  const size = page.site.units === "m" ? 2 : 100;
  const amount = (name, value) =>
    h("input", { name, value, type: "number", step: "any", required: true });
  const fields = [
    h(
      "p.muted",
      "Tarry learns what is usual in each zone. Start with a circle, and draw others on the plan later.",
    ),
    h(
      "div.fields",
      field("Zone name", h("input", { name: "name", placeholder: "lobby", ...SLUG })),
      field("x", amount("x", 2 * size)),
      field("y", amount("y", 2 * size)),
      field(`Radius (${page.site.units})`, amount("radius", size)),
    ),
  ];
  return form(fields, "Add zone", async ({ name, x, y, radius }) => {
    const zones = await page.api.all("/zones");
    if (zones.some((zone) => zone.name === name))
      throw new Error(`There is a zone ${name} already.`);
    made.center = [Number(x), Number(y)];
    await page.api.put(path`/zones/${name}`, {
      circle: { center: made.center, radius: Number(radius) },
    });
    made.zone = name;
    next();
  });
}

function keyStep(page, made, next) {
  const input = h("input", { name: "name", value: `${made.site}-cameras`, required: true });
  const hint = "It can post events to this site, and do nothing else.";
  return form(field("Key name", input, hint), "Make key", async ({ name }) => {
    const body = { name, scopes: ["ingest"], sites: [made.site], source: page.me.source };
    made.secret = (await page.root.post("/keys", body)).key;
    made.keyName = name;
    next();
  });
}

function sendStep(page, made) {
  const [x, y] = made.center;
  const command = [
    `curl ${new URL(path`v1/sites/${made.site}/positions`, location)}`,
    `-H 'Authorization: Bearer ${made.secret}'`,
    "-H 'Content-Type: application/json'",
    `-d '${JSON.stringify([{ track: "1", time: iso(page.now()), x, y }])}'`,
  ];
  const status = h("p.row", { role: "status" }, h("span.pulse"), "Waiting for it…");
  let heard = false;
  keep(page.signal, 1000, async () => {
    if (heard) return;
    heard = (await page.api.all("/sources")).some((source) => source.state.newest_event);
    if (heard)
      fill(
        status,
        h("a.button.primary", { href: to.site(made.site) }, "Open the site"),
        "It has arrived.",
      );
  });
  return [
    h("p.muted", "Run this in a terminal. The key is shown only here."),
    snippet(command.join(" \\\n  ")),
    status,
  ];
}
