// The site's latest training, followed while it runs.

import { badge, cardHead, facts } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { go } from "../kit/links.js";
import { keep } from "../kit/states.js";
import { count, percent } from "../kit/words.js";
import { learning } from "../zones/list.js";
import { progress } from "../zones/training.js";

const KINDS = ["training", "nightly", "refit"];
const TONES = { succeeded: "good", failed: "critical", running: "low" };

const isUnfinished = (job) => ["queued", "running"].includes(job.status);

export function trainingCard(page, rule) {
  const latest = h("div.stack.tight");
  let followed;
  keep(page.signal, 1500, async () => {
    const job = (await page.api.get("/jobs", { limit: 50 })).items.find((each) =>
      KINDS.includes(each.kind),
    );
    if (!job) return;
    if (job.id === followed && job.status === "succeeded" && !document.querySelector("dialog"))
      return go();
    followed = isUnfinished(job) && job.id;
    const status = job.status === "running" ? `running: ${percent(job.progress)}` : job.status;
    fill(
      latest,
      facts([
        [
          "Latest training",
          [page.clock.full(job.created_at), " ", badge(status, TONES[job.status])],
        ],
      ]),
      isUnfinished(job) && progress(job),
      job.error && h("p.problem", job.error),
    );
  });
  const { state } = rule;
  const model = state.model
    ? `Version ${state.model}, from ${count(state.days, "day")}`
    : "None yet";
  return h(
    "section.card",
    cardHead("Training", learning(state)),
    h(
      "div.padded.stack.tight",
      facts([
        ["Rule", rule.name],
        ["Model", model],
      ]),
      latest,
    ),
  );
}
