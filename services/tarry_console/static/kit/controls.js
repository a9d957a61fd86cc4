// Fields, forms and the other small parts that pages are made of.

import { addDays } from "./clock.js";
import { fill, h } from "./dom.js";
import { complain, toast } from "./states.js";

export const SLUG = {
  required: true,
  pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}",
  title: "Letters, digits, dots, dashes and underscores, with no spaces",
  autocomplete: "off",
};

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("small", hint));

export const tick = (label, attributes) =>
  h("label.tick", h("input", { type: "checkbox", ...attributes }), label);

export const badge = (text, tone = text) => h("span.badge", { "data-tone": tone }, text);

/** Each option is a value, or a value and its label. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const items = pairs.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", attributes, items);
}

export const heading = (title, subtitle, ...tools) =>
  h("div.heading", h("div", h("h1", title), subtitle && h("p", subtitle)), h("div.row", tools));

export const cardHead = (title, ...tools) => h("header", h("h2", title), h("div.row", tools));

export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => value && h("div", h("dt", name), h("dd", value))),
  );

export const legend = (entries) =>
  h(
    "ul.legend",
    entries.filter(Boolean).map(([kind, text]) => h("li", h("i", { class: kind }), text)),
  );

export const table = (titles, rows) =>
  h(
    "table",
    h(
      "thead",
      h(
        "tr",
        titles.map((title) => h("th", title)),
      ),
    ),
    h("tbody", rows),
  );

/** A button that is busy until `act` is done, and says why if that fails. */
export function action(selector, label, act) {
  async function onclick() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    await act().catch(complain);
    button.ariaDisabled = null;
  }
  const button = h(selector, { type: "button", onclick }, label);
  return button;
}

/** `submit` gets the named fields. If it fails, the reason is shown and nothing typed is lost. */
export function form(fields, label, submit, ...moreButtons) {
  const problem = h("p.problem", { role: "alert" });
  const button = h("button.primary", label);
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled) return;
    fill(problem);
    button.ariaDisabled = "true";
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
    } catch (error) {
      if (error.name !== "AbortError") fill(problem, error.message);
    }
    button.ariaDisabled = null;
  }
  return h("form", { onsubmit }, fields, problem, h("div.row", button, moreButtons));
}

export function ask(title, fields, label, submit, ...moreButtons) {
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const andClose = async (values) => {
    await submit(values);
    dialog.close();
  };
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
    form(fields, label, andClose, cancel, moreButtons),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

export function dayPicker(day, onChange) {
  const input = h("input", {
    type: "date",
    value: day,
    "aria-label": "Day",
    min: "1971-01-01",
    max: "2199-12-31",
  });
  const changed = () => input.value && input.validity.valid && onChange(input.value);
  input.addEventListener("change", changed);
  function step(label, sign, days) {
    function onclick() {
      input.value = addDays(input.value || day, days);
      changed();
    }
    return h("button.icon", { type: "button", "aria-label": label, onclick }, sign);
  }
  return h("div.joined", step("Day before", "‹", -1), input, step("Day after", "›", 1));
}

export function snippet(text) {
  const code = h("pre", { tabindex: 0 }, text);
  async function copy() {
    getSelection().selectAllChildren(code);
    // A page that is served over plain HTTP has no clipboard.
    await navigator.clipboard?.writeText(text);
    toast(navigator.clipboard ? "Copied." : "Selected. Press Ctrl-C to copy it.");
  }
  return h("div.snippet", code, action("button.small", "Copy", copy));
}
