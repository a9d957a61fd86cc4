// Finds the page for the address, and gives it what every page needs.

import { alertPage, testedAlertPage } from "./alerts/alert.js";
import { alertsPage } from "./alerts/list.js";
import { drawHeader } from "./header.js";
import { Api, key, Problem } from "./kit/api.js";
import { Clock } from "./kit/clock.js";
import { fill, h } from "./kit/dom.js";
import { go, path, remember, to } from "./kit/links.js";
import { load } from "./kit/states.js";
import { movementPage } from "./movement/page.js";
import { sitePage } from "./site/page.js";
import { sourcePage } from "./site/source.js";
import { signInPage } from "./start/sign-in.js";
import { startPage } from "./start/steps.js";
import { zonesPage } from "./zones/list.js";
import { zonePage } from "./zones/page.js";

const PAGES = [
  ["/start", startPage, "Set-up"],
  ["/alerts/:alert", alertPage, "Alerts"],
  ["/sites/:site", sitePage, "Site"],
  ["/sites/:site/sources/:source", sourcePage, "Site"],
  ["/sites/:site/zones", zonesPage, "Zones"],
  ["/sites/:site/zones/:zone", zonePage, "Zones"],
  ["/sites/:site/alerts", alertsPage, "Alerts"],
  ["/sites/:site/backtests/:job/:alert", testedAlertPage, "Alerts"],
  ["/sites/:site/movement", movementPage, "Movement"],
];

const main = document.querySelector("main");
let leaving = new AbortController();

function show(notice) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  if (!key.get()) {
    drawHeader();
    fill(main, signInPage(notice));
    main.querySelector("input").focus();
    return;
  }
  const holder = h("div.page");
  fill(main, holder).focus({ preventScroll: true });
  scrollTo(0, 0);
  load(holder, () => open(new Api(signal)));
}

async function open(root) {
  const [me, sites] = await Promise.all([root.get("/me"), root.all("/sites")]);
  if (["", "#", "#/"].includes(location.hash)) {
    remember(sites.length ? to.site(sites[0].name) : to.start());
  }
  const { draw, tab, names, query } = match(location.hash);
  const ahead = Date.parse(me.time) - Date.now();
  const page = {
    root,
    signal: root.signal,
    me,
    sites,
    query,
    now: () => Date.now() + ahead,
    can: (scope) => me.scopes.includes(scope) || me.scopes.includes("admin"),
    /** Makes the page one of this site's. */
    enter(name) {
      page.site = sites.find((site) => site.name === name);
      if (!page.site) throw new Problem(404, `There is no site “${name}” for this key.`);
      page.api = root.under(path`/sites/${name}`);
      page.clock = new Clock(page.site.timezone);
      drawHeader(page, tab);
    },
  };
  drawHeader(page, tab);
  if (!draw) throw new Problem(404, "The console has no page at this address.");
  if (names.site) page.enter(names.site);
  return draw(page, names);
}

function match(hash) {
  const [address, query] = hash.slice(1).split("?");
  for (const [pattern, draw, tab] of PAGES) {
    const found = address.match(`^${pattern.replace(/:(\w+)/g, "(?<$1>\\w[\\w.-]*)")}$`);
    if (found) {
      return {
        draw,
        tab,
        names: { ...found.groups },
        query: Object.fromEntries(new URLSearchParams(query)),
      };
    }
  }
  return {};
}

addEventListener("hashchange", () => show());
addEventListener("keyrefused", () => show("That key no longer works. Sign in with another."));
go();
