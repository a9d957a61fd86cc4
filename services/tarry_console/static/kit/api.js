// The public API, called with the key that this tab has signed in with.

import { h } from "./dom.js";
import { search } from "./links.js";

const KEY = "tarry-key";
const PATIENCE_MS = 60_000;

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Its calls end when `signal` does, so a page that has been left can change nothing. */
export class Api {
  constructor(signal, prefix = "", secret = key.get()) {
    Object.assign(this, { signal, prefix, secret });
  }

  under(path) {
    return new Api(this.signal, this.prefix + path, this.secret);
  }

  get = (path, query) => this.#call("GET", path + search(query));
  put = (path, body) => this.#call("PUT", path, body);
  post = (path, body) => this.#call("POST", path, body);
  delete = (path) => this.#call("DELETE", path);

  /** A link could not carry the key, so the file is fetched and then handed to the browser. */
  async download(path, query, name) {
    const file = await (await this.#send("GET", path + search(query))).blob();
    const href = URL.createObjectURL(file);
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  }

  /** Every page of a list. */
  async all(path, query) {
    const items = [];
    let page = { has_more: true };
    while (page.has_more) {
      page = await this.get(path, { ...query, after: page.next_cursor });
      items.push(...page.items);
    }
    return items;
  }

  /** Waits for a job, and gives its result. */
  async result(id, onProgress = () => {}) {
    const jobs = new Api(this.signal, "/jobs/", this.secret);
    for (let wait = 100; ; wait = Math.min(wait * 1.3, 1000)) {
      const job = await jobs.get(id);
      if (job.status === "succeeded") return job.result;
      if (job.status === "failed") throw new Problem(422, job.error);
      onProgress(job);
      await pause(wait);
    }
  }

  async #call(method, path, body) {
    const response = await this.#send(method, path, body, AbortSignal.timeout(PATIENCE_MS));
    return response.status === 204 ? null : response.json();
  }

  async #send(method, path, body, deadline) {
    const headers = { Authorization: `Bearer ${this.secret}` };
    if (body) headers["Content-Type"] = "application/json";
    const signal = AbortSignal.any([this.signal, deadline].filter(Boolean));
    const options = { method, headers, body: JSON.stringify(body), signal, cache: "no-store" };
    const response = await fetch(`v1${this.prefix}${path}`, options).catch(() => {
      this.signal?.throwIfAborted();
      throw new Problem(0, "Tarry does not answer. Check the connection.");
    });
    if (response.ok) return response;
    if (response.status === 401 && this.secret === key.get()) {
      key.forget();
      dispatchEvent(new Event("keyrefused"));
    }
    const problem = await response.json().catch(() => ({}));
    throw new Problem(response.status, problem.detail ?? `Tarry answered ${response.status}.`);
  }
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
