// The key is kept for this tab alone, and goes nowhere but into the Authorization header.

import { Api, key, Problem } from "../kit/api.js";
import { field, form } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { go } from "../kit/links.js";

const REFUSALS = {
  401: "Tarry does not know that key.",
  403: "The console needs a key with the scope read or admin.",
};

export function signInPage(notice) {
  // It has no name, so that not even a form sent by mistake could put it in an address.
  const input = h("input", { type: "password", required: true, autocomplete: "off" });

  async function signIn() {
    const secret = input.value.trim();
    if (!/^[ -~]+$/.test(secret)) throw new Problem(401, REFUSALS[401]);
    await new Api(null, "", secret).get("/me").catch((error) => {
      throw new Problem(error.status, REFUSALS[error.status] ?? error.message);
    });
    key.set(secret);
    go();
  }

  const hint = ["A new installation's key is ", h("code", "TARRY_ADMIN_KEY"), " in its tarry.env."];
  return h(
    "section.card.padded.sign-in",
    h("h1", "Sign in"),
    h("p.muted", notice ?? "Any key that can read will do."),
    form(field("API key", input, hint), "Sign in", signIn),
  );
}
