// What is shown while something loads, when there is nothing, and when it fails.

import { pause } from "./api.js";
import { fill, h } from "./dom.js";

const isAbort = (error) => error.name === "AbortError";

export const empty = (title, text, ...actions) =>
  h("div.state", h("strong", title), text && h("p", text), actions);

export const failure = (error, retry) =>
  h(
    "div.state.failed",
    { role: "alert" },
    h("strong", error.status === 404 ? "Not found" : "This could not be loaded"),
    h("p", error.message),
    h("button", { onclick: retry }, "Try again"),
  );

const turns = new WeakMap();

/** Fills `element` with what `make` gives. Of two loads at once, the later one counts. */
export async function load(element, make) {
  const turn = {};
  turns.set(element, turn);
  element.setAttribute("aria-busy", "true");
  if (!element.children.length) fill(element, h("div.state.loading", h("p", "Loading…")));
  let content;
  try {
    content = await make();
  } catch (error) {
    if (isAbort(error)) return;
    if (error.status === undefined) reportError(error);
    content = failure(error, () => load(element, make));
  }
  if (turns.get(element) !== turn) return;
  element.removeAttribute("aria-busy");
  fill(element, content);
}

export function loaded(selector, make) {
  const element = h(selector);
  load(element, make);
  return element;
}

export function toast(text) {
  const note = h("p.toast", text);
  document.querySelector(".toasts").append(note);
  setTimeout(() => note.remove(), 5000);
}

export function complain(error) {
  if (!isAbort(error)) toast(error.message);
}

/** Does `step` until the page is left. While it fails, a banner says that the page is stale. */
export async function keep(signal, everyMs, step) {
  const banner = h("p.toast.stale");
  while (!signal.aborted) {
    try {
      if (!document.hidden) await step();
      banner.remove();
    } catch (error) {
      if (isAbort(error)) break;
      if (error.status === undefined) reportError(error);
      banner.textContent = `Not up to date. ${error.message}`;
      if (!document.querySelector(".stale")) document.querySelector(".toasts").append(banner);
      await pause(2000);
    }
    await pause(everyMs);
  }
  banner.remove();
}
