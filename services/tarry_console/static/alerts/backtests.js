// A site that was read from files has had no live event, and all its findings are a back-test's.

import { path } from "../kit/links.js";

/** The finished ones, newest first. A trial of a budget is not among them. */
export async function backtests(page) {
  const { items } = await page.api.get("/backtests", { limit: 50 });
  return items.filter((job) => job.status === "succeeded" && !job.request.budget);
}

/** Newest first. */
export async function findings(page, job) {
  return (await page.root.get(path`/jobs/${job}`)).result.alerts.reverse();
}
