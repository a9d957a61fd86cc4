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
    const status = h("div");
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
      status,
    ];
    ask("Train", fields, "Train", async (days) => {
      await before?.();
      const { id } = await page.api.post("/trainings", days);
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
