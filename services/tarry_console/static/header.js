// The bar at the top: which site, which page, and whose key.

import { key } from "./kit/api.js";
import { select } from "./kit/controls.js";
import { fill, h } from "./kit/dom.js";
import { go, to } from "./kit/links.js";

const TABS = { Site: to.site, Zones: to.zones, Alerts: to.alerts, Movement: to.movement };

export function drawHeader(page, current) {
  const site = page?.site?.name ?? page?.sites[0]?.name;
  document.title = [current, page?.site?.name, "Tarry"].filter(Boolean).join(" · ");
  const link = (name, href) => h("a", { href, "aria-current": name === current && "page" }, name);
  const onchange = (event) => go((TABS[current] ?? to.site)(event.target.value));
  fill(
    document.querySelector("header.top"),
    h("a.brand", { href: "#/" }, h("img", { src: "console/icon.svg", alt: "" }), "Tarry"),
    site &&
      select(
        page.sites.map((each) => each.name),
        site,
        { "aria-label": "Site", onchange },
      ),
    site &&
      h(
        "nav",
        Object.entries(TABS).map(([name, address]) => link(name, address(site))),
      ),
    h(
      "div.account",
      page?.can("admin") && link("Set-up", to.start()),
      h("a", { href: "docs" }, "API"),
      page && h("span.who", { title: `Scopes: ${page.me.scopes.join(", ")}` }, page.me.name),
      page && h("button.small", { onclick: signOut }, "Sign out"),
    ),
  );
}

function signOut() {
  key.forget();
  go();
}
