// Asks for a training, and shows how it is getting on.

import { addDays } from "../kit/clock.js";
import { ask, field } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { go } from "../kit/links.js";
import { toast } from "../kit/states.js";
import { count } from "../kit/words.js";

export const progress = (job) =>
  h("progress", { value: job.status === "running" && job.progress, "aria-label": "Progress" });

/** `before` is done first, once the days have been chosen. */
export function trainButton(page, newestDay, { label = "Train…", before } = {}) {
  function onclick() {
    const day = (name, value) => h("input", { type: "date", name, value, required: true });
    const [excluded, status] = [h("div.fields.pairs", { hidden: true }), h("div")];
    function addExcluded() {
      const input = h("input", { type: "date" });
      excluded.append(field("Leave out", input));
      excluded.hidden = false;
      input.focus();
    }
    const fields = [
      h(
        "p.muted",
        "Every learned rule of the site takes these days for normal, and replaces its model. Cluster names start afresh.",
      ),
      h(
        "div.fields.pairs",
        field("From", day("from", addDays(newestDay, -28))),
        field("To", day("to", addDays(newestDay, -1))),
      ),
      excluded,
      h(
        "div.row",
        h("button.small", { type: "button", onclick: addExcluded }, "Leave out a day"),
        h("small", "One that was not normal. Nightly trainings skip it too."),
      ),
      status,
    ];
    ask("Train", fields, "Train", async (days) => {
      await before?.();
      const exclude = [...excluded.querySelectorAll("input")].flatMap(({ value }) => value || []);
      const { id } = await page.api.post("/trainings", { ...days, exclude });
      const done = page.api.result(id, (job) => status.replaceChildren(progress(job)));
      const { trained, skipped } = await done.finally(() => status.replaceChildren());
      const left = Object.entries(skipped);
      toast(`Trained ${count(Object.keys(trained).length, "rule")}.`);
      if (left.length) toast(`Left out ${count(left.length, "rule")}. ${left[0].join(": ")}`);
      go();
    });
  }
  return page.can("admin") && h("button", { onclick }, label);
}
