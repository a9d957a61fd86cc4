// Tells a page when its site's alerts change.

import { keep } from "../kit/states.js";

const WAIT_S = 25;

/** `onChange` is also called once the feed is being followed, so nothing falls between the two. */
export function followFeed(page, onChange) {
  let after;
  keep(page.signal, 500, async () => {
    const from = after ? { after, wait: WAIT_S } : { since: "now" };
    after = null; // After a failure it starts afresh, which shows at once that all is well again.
    const feed = await page.root.get("/alerts/feed", { site: page.site.name, ...from });
    if (from.since || feed.items.length) await onChange(feed.items);
    after = feed.next_cursor;
  });
}
