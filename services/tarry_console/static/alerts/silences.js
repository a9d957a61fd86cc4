// Silences: making one, and ending those in force.

import { HOUR, iso } from "../kit/clock.js";
import { action, ask, cardHead, field, select } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { path } from "../kit/links.js";
import { toast } from "../kit/states.js";

const LENGTHS = [
  ["1", "1 hour"],
  ["4", "4 hours"],
  ["24", "1 day"],
  ["168", "1 week"],
];
const PARTS = ["rule", "zone", "track"];

function inWords(silence) {
  const named = PARTS.filter((part) => silence[part]).map((part) => `${part} ${silence[part]}`);
  return named.join(", ") || "the whole site";
}

export function askToSilence(page, { rule, zone, track }) {
  const scopes = [{ rule }, zone && { zone }, track && { track }].filter(Boolean);
  const fields = [
    h(
      "p.muted",
      "New alerts that it covers are kept, but stay off the feed. The silence itself is announced there.",
    ),
    field(
      "Covers",
      select(
        scopes.map((scope, n) => [n, inWords(scope)]),
        0,
        { name: "scope" },
      ),
    ),
    field("Lasts", select(LENGTHS, "1", { name: "hours" })),
    field("Reason", h("input", { name: "comment", maxlength: 2000 })),
  ];
  ask("Silence", fields, "Silence", async ({ scope, hours, comment }) => {
    const until = iso(Math.round((page.now() + hours * HOUR) / 1000) * 1000);
    await page.api.post("/silences", { ...scopes[scope], until, comment });
    toast(`Silenced until ${page.clock.full(until)}.`);
  });
}

export function silencesCard(page) {
  const list = h("ul.rows.scrolls");
  const element = h("section.card", { hidden: true }, cardHead("Silences"), list);

  function row(silence) {
    const detail = [
      `until ${page.clock.full(silence.until)}`,
      `by ${silence.actor}`,
      silence.comment,
    ];
    const end = () => page.api.delete(path`/silences/${silence.id}`).then(update);
    return h(
      "li",
      h("span.grow", h("b", inWords(silence)), h("small", detail.filter(Boolean).join(" · "))),
      page.can("triage") && action("button.small", "End now", end),
    );
  }

  let drawn;
  async function update() {
    const silences = await page.api.all("/silences");
    element.hidden = !silences.length;
    if (drawn !== (drawn = JSON.stringify(silences))) fill(list, silences.map(row));
  }
  return { element, update };
}
