// The console's own addresses.

export function search(query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []]
      .flat()
      .filter((value) => value !== "")
      .map((value) => [name, value]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** A template tag that keeps each value within its own part of the path. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export const to = {
  start: (query) => `#/start${search(query)}`,
  site: (site, query) => path`#/sites/${site}` + search(query),
  zones: (site) => path`#/sites/${site}/zones`,
  zone: (site, zone, query) => path`#/sites/${site}/zones/${zone}` + search(query),
  source: (site, source) => path`#/sites/${site}/sources/${source}`,
  alerts: (site, query) => path`#/sites/${site}/alerts` + search(query),
  alert: (id) => path`#/alerts/${id}`,
  tested: (site, job, id) => path`#/sites/${site}/backtests/${job}/${id}`,
  movement: (site, query) => path`#/sites/${site}/movement` + search(query),
};

/** Draws the page afresh, also if the address stays the same. */
export function go(address = location.hash) {
  if (address === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}

let shown = location.hash;
addEventListener("hashchange", () => (shown = location.hash));

/** Keeps a choice in the address, for reloads and bookmarks, and leaves the page as it is. */
export function remember(address) {
  // The address changes a moment before a page hears that it has been left.
  if (location.hash !== shown) return;
  history.replaceState(null, "", address);
  shown = location.hash;
}
