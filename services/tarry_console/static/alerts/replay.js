// Plays an alert's tracks back on the plan.

import { iso, MINUTE, SECOND } from "../kit/clock.js";
import { select, table } from "../kit/controls.js";
import { h, svg } from "../kit/dom.js";
import { empty } from "../kit/states.js";
import { duration } from "../kit/words.js";
import { corners, dot, line, tracksLayer, zonesLayer } from "../plan/layers.js";
import { sceneBackdrop } from "../plan/pictures.js";
import { Plan } from "../plan/view.js";

const TAIL_S = 15;
const SPEEDS = [
  ["1", "1×"],
  ["4", "4×"],
  ["16", "16×"],
  ["64", "64×"],
];

export async function replay(page, alert, zones) {
  const zone = zones.find((each) => each.name === alert.zone);
  const inPixels = page.site.units === "px";
  const [found, ground] = await Promise.all([
    pathsOf(page, alert, zone),
    sceneBackdrop(page, alert.source),
  ]);
  if (!found.items.length && !alert.place) {
    const visits = zone && (await visitsTable(page, alert));
    return visits || empty("Nothing to replay", "No camera gave positions for this alert.");
  }
  const tracks = found.items.map(({ track, path }) => ({
    name: track,
    path,
    points: path.map(([, x, y]) => [x, y]),
  }));
  const others = zones.filter(
    (each) => each !== zone && (!inPixels || (each.sources?.includes(alert.source) ?? true)),
  );
  const plan = new Plan({
    units: page.site.units,
    label: "Replay",
    layers: ["ground", "faint", "zones", "routes", "tracks"],
  });
  plan.draw("ground", ground.layer);
  plan.draw("faint", zonesLayer(others));
  plan.draw("zones", zonesLayer(zone ? [zone] : []));
  plan.draw("routes", () => [
    svg("path.route", { d: tracks.map(({ points }) => line(plan, points)).join("") }),
    alert.place && dot(plan, "circle.place", alert.place, 16),
  ]);
  plan.frame([
    ...ground.corners,
    ...(zone ? corners(zone) : []),
    ...tracks.flatMap((each) => each.points),
    ...(alert.place ? [alert.place] : []),
  ]);
  return [
    plan.element,
    tracks.length > 0 &&
      player(page, plan, tracks, Date.parse(found.start), Date.parse(alert.time)),
  ];
}

function pathsOf(page, alert, zone) {
  const track = alert.tracks.length ? alert.tracks : [alert.track].filter(Boolean);
  // A badge's id may be a camera's too, by chance.
  if (!track.length || (zone && !corners(zone).length)) return { items: [] };
  return page.api.get("/paths", { track, source: alert.source, ...around(alert) });
}

/** A back-test's alert does not say how long it lasted. */
function around({ time, episodes = [] }) {
  const instants = [time, ...episodes.flatMap(({ start, end }) => [start, end])].map(Date.parse);
  const margin = episodes.length ? MINUTE : 15 * MINUTE;
  return { from: iso(Math.min(...instants) - margin), to: iso(Math.max(...instants) + margin) };
}

/** Card readers give no positions, but they do say who came when. */
async function visitsTable(page, alert) {
  const { from, to } = around(alert);
  const query = { zone: alert.zone, from: iso(Date.parse(from) - 30 * MINUTE), to, limit: 200 };
  const { items } = await page.api.get("/visits", query);
  const row = (visit) =>
    h(
      "tr",
      { class: !alert.tracks.includes(visit.track) && "muted" },
      h("td", page.clock.second(visit.start)),
      h("td", visit.track ?? "Unknown"),
      h("td", visit.duration === null ? "Unknown" : duration(visit.duration)),
    );
  return (
    items.length > 0 &&
    h("div.scrolls", { tabindex: 0 }, table(["Came", "Track", "Stayed"], items.map(row)))
  );
}

/** Its times are seconds after `origin`, as those of the paths are. */
function player(page, plan, tracks, origin, raised) {
  const min = Math.min(...tracks.map(({ path }) => path[0][0]));
  const max = Math.max(...tracks.map(({ path }) => path.at(-1)[0]));
  const slider = h("input", {
    type: "range",
    min,
    max,
    step: "any",
    "aria-label": "Time",
    oninput: () => show(Number(slider.value)),
  });
  const speed = select(SPEEDS, max - min > 240 ? "16" : "4", { "aria-label": "Speed" });
  const [time, play] = [
    h("span.time"),
    h("button.toggle", { "aria-pressed": "false", onclick: toggle }, "Play"),
  ];
  let [now, frame] = [0, null];

  function show(seconds) {
    slider.value = now = Math.min(Math.max(seconds, min), max);
    slider.ariaValueText = time.textContent = page.clock.second(origin + now * SECOND);
    const present = tracks.filter(({ path }) => path[0][0] <= now && now <= path.at(-1)[0]);
    const trail = ({ name, path, points }) => {
      const last = path.findLastIndex(([at]) => at <= now);
      return {
        name,
        points: points.slice(
          Math.min(
            path.findIndex(([at]) => at >= now - TAIL_S),
            last,
          ),
          last + 1,
        ),
      };
    };
    plan.draw("tracks", tracksLayer(present.map(trail)));
  }

  function toggle() {
    play.ariaPressed = String(!frame);
    if (frame) return (frame = cancelAnimationFrame(frame));
    if (now >= max) show(min);
    let before;
    frame = requestAnimationFrame(function step(at) {
      show(now + ((at - (before ?? at)) / SECOND) * speed.value);
      before = at;
      frame = requestAnimationFrame(step);
      if (now >= max || page.signal.aborted) toggle();
    });
  }

  show((raised - origin) / SECOND);
  return h("div.timeline", play, slider, time, speed);
}
