// The site at one moment: its plan, zones, tracks and heat map.

import { recentAlerts } from "../alerts/recent.js";
import { iso } from "../kit/clock.js";
import { heading, select, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { go, remember, to } from "../kit/links.js";
import { keep } from "../kit/states.js";
import { count } from "../kit/words.js";
import { corners, heatLayer, tracksLayer, zonesLayer } from "../plan/layers.js";
import { chooseCamera, sceneBackdrop, uploadButton } from "../plan/pictures.js";
import { Plan } from "../plan/view.js";
import { editor } from "./editor.js";
import { sourcesPanel, zonesPanel } from "./panels.js";
import { Timeline } from "./timeline.js";

const HEAT_LASTS_MS = 60_000;

export async function sitePage(page) {
  const { api, site, query } = page;
  const [zones, sources] = await Promise.all([api.all("/zones"), api.all("/sources")]);
  const edited = zones.find((zone) => zone.name === query.edit);
  const editing = page.can("admin") && Boolean(edited || query.draw);
  const { camera, cameras } = await chooseCamera(page, edited?.sources?.[0] ?? query.source);
  const ground = await sceneBackdrop(page, camera);
  const inView = zones.filter((zone) => !camera || (zone.sources?.includes(camera) ?? true));

  const plan = new Plan({
    units: site.units,
    label: "Plan",
    layers: ["ground", "heat", "zones", "tracks", "draft"],
  });
  const fixed = [...ground.corners, ...inView.flatMap(corners)];
  plan.draw("ground", ground.layer);
  plan.frame(fixed);

  const status = h("span.muted");
  const heatBox = tick("Heat map", { checked: true, onchange: () => (due.heat = true) });
  const due = { moment: true, heat: true };
  const timeline = new Timeline(
    page.clock,
    Date.parse(query.at) || null,
    () => (due.moment = true),
  );
  const [zoneList, sourceList] = [zonesPanel(page, zones, camera), sourcesPanel(page)];
  const link = editing ? undefined : (zone) => to.zone(site.name, zone.name, { day: timeline.day });
  let [drawnCounts, heated, looked] = [null, {}, 0];

  async function showMoment() {
    const chosen = timeline.at;
    const at = chosen && iso(chosen);
    const [tracks, occupancy] = await Promise.all([
      api.get("/tracks", { at, source: camera }),
      api.get("/occupancy", { at }),
    ]);
    if (timeline.at === chosen) timeline.show(Date.parse(occupancy.at), occupancy.live);
    plan.draw("tracks", tracksLayer(tracks.items.map(asTrail)));
    fill(
      status,
      `${tracks.truncated ? "Over " : ""}${count(tracks.items.length, "track")} in view`,
    );
    if (drawnCounts !== (drawnCounts = JSON.stringify([timeline.day, occupancy.zones]))) {
      plan.draw(
        "zones",
        zonesLayer(
          inView.filter((zone) => zone !== edited),
          { inside: occupancy.zones, link },
        ),
      );
      zoneList.update(occupancy.zones);
    }
  }

  async function showHeat() {
    const day = timeline.day;
    const heat = heatBox.control.checked && (await api.get("/heat-map", { day, source: camera }));
    plan.draw("heat", heat ? heatLayer(heat) : undefined);
    // With no picture to go by, the view takes in wherever people go.
    if (heat && !ground.picture && !heated.day) plan.frame([...fixed, ...heat.cells]);
    heated = { day, at: Date.now() };
  }

  keep(page.signal, 50, async () => {
    const moves = timeline.tick() || timeline.at === null;
    if (!due.moment && !(moves && Date.now() - looked > 1000)) return;
    if (due.moment && !editing)
      remember(to.site(site.name, { source: camera, at: timeline.at && iso(timeline.at) }));
    [due.moment, looked] = [false, Date.now()];
    await showMoment().catch((error) => {
      due.moment = true;
      throw error;
    });
  });
  keep(page.signal, 100, async () => {
    const isOld = timeline.isLive && Date.now() - heated.at > HEAT_LASTS_MS;
    if (!timeline.day || !(due.heat || isOld || heated.day !== timeline.day)) return;
    due.heat = false;
    await showHeat();
  });
  sourceList.update(sources);
  keep(page.signal, 5000, async () => sourceList.update(await api.all("/sources")));

  const onchange = (event) => go(to.site(site.name, { source: event.target.value }));
  const tools = [
    camera && select(cameras, camera, { "aria-label": "Camera", onchange }),
    uploadButton(page, camera, ground),
    page.can("admin") &&
      h("a.button.primary", { href: to.site(site.name, { source: camera, draw: 1 }) }, "Draw zone"),
  ];
  const side = editing
    ? editor(page, plan, { zone: edited, zones, camera })
    : [zoneList.element, sourceList.element];
  return [
    heading(
      site.name,
      `${count(zones.length, "zone")} · times in ${site.timezone}`,
      !editing && tools,
    ),
    h(
      "div.columns",
      h(
        "div.stack",
        h("section.card.stage", h("header", status, heatBox), plan.element, timeline.element),
        !editing && recentAlerts(page),
      ),
      h("div.stack", side),
    ),
  ];
}

const asTrail = ({ track, path }) => ({ name: track, points: path.map(([, x, y]) => [x, y]) });
