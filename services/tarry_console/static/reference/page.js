// The API reference, drawn from the server's own specification.

import { Problem } from "../kit/api.js";
import { cardHead, heading } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { empty, load } from "../kit/states.js";
import { plain } from "../kit/words.js";
import { operationView } from "./operation.js";
import { prose, Schemas } from "./schemas.js";

const CONVENTIONS = [
  "Send a key as `Authorization: Bearer KEY`. Its scopes are `ingest`, `read`, `triage` or `admin`, which has them all.",
  "Times are RFC 3339. Errors are RFC 9457 problem documents, whose `detail` names the cause.",
  "A list holds `items`. While `has_more` is true, pass its `next_cursor` as `after`.",
];

async function reference() {
  const response = await fetch("openapi.json").catch(() => null);
  if (!response?.ok) throw new Problem(0, "Tarry does not answer. Check the connection.");
  const specification = await response.json();
  const schemas = new Schemas(specification);
  const operations = Object.entries(specification.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method })),
  );
  const [contents, groups] = [h("nav.contents", { "aria-label": "Subjects" }), h("div.stack")];

  function draw(wanted) {
    const matches = ({ method, path, summary }) =>
      `${method} ${path} ${summary}`.toLowerCase().includes(wanted.toLowerCase());
    const byTag = [...Map.groupBy(operations.filter(matches), (each) => each.tags?.[0] ?? "other")];
    const group = ([tag, found]) =>
      h(
        "section.card",
        { id: tag },
        cardHead(plain(tag)),
        found.map((each) => operationView(schemas, each)),
      );
    fill(
      contents,
      byTag.map(([tag]) => h("a", { href: `#${tag}` }, plain(tag))),
    );
    fill(groups, byTag.length ? byTag.map(group) : h("div.card", empty("No route matches")));
  }

  draw("");
  const oninput = (event) => draw(event.target.value);
  const filter = h("input", {
    type: "search",
    placeholder: "Find a route",
    "aria-label": "Find a route",
    oninput,
  });
  const conventions = h(
    "section.card.padded.stack.tight",
    CONVENTIONS.map((text) => h("p", prose(text))),
  );
  return [
    heading("API reference", `Tarry ${specification.info.version}`, filter),
    h("div.reference", contents, h("div.stack", conventions, groups)),
  ];
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) Object.assign(target, { open: true }).scrollIntoView();
}

addEventListener("hashchange", reveal);
load(document.querySelector("main").appendChild(h("div.page")), reference).then(reveal);
