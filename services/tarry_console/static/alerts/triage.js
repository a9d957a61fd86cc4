// What an operator does with an alert.

import { action, ask, field } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { path } from "../kit/links.js";
import { askToSilence } from "./silences.js";

export function triageButtons(page, alert, onChange) {
  if (!page.can("triage")) return [];
  const api = page.root.under(path`/alerts/${alert.alert_id}`);
  const closeLabel = { open: "Close…", acknowledged: "Close…", closed: "Change verdict…" }[
    alert.status
  ];

  function askToClose() {
    const choice = (value, title, effect) =>
      h(
        "label.choice",
        h("input", {
          type: "radio",
          name: "verdict",
          value,
          required: true,
          checked: String(alert.verdict) === value,
        }),
        h("span", h("b", title), h("small", effect)),
      );
    const fields = [
      choice("true", "A real incident", "Training leaves it out."),
      choice("false", "A false alert", "Training counts it as normal."),
      field("Comment", h("textarea", { name: "comment", rows: 2, maxlength: 2000 })),
    ];
    const close = ({ verdict, comment }) =>
      api.post("/close", { verdict: verdict === "true", comment }).then(onChange);
    ask("Close alert", fields, "Close alert", close);
  }

  return [
    alert.status === "open" &&
      action("button.primary", "Acknowledge", () => api.post("/acknowledge").then(onChange)),
    closeLabel && h("button", { onclick: askToClose }, closeLabel),
    alert.rule !== ":silence" &&
      !alert.test &&
      h("button", { onclick: () => askToSilence(page, alert) }, "Silence…"),
  ];
}
