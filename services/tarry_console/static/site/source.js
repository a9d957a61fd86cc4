// One source: its health and its camera's image.

import { cardHead, facts, heading } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { path } from "../kit/links.js";
import { empty } from "../kit/states.js";
import { duration, number } from "../kit/words.js";
import { corners, zonesLayer } from "../plan/layers.js";
import { backdrop, uploadButton } from "../plan/pictures.js";
import { Plan } from "../plan/view.js";
import { calibration } from "./calibration.js";
import { health } from "./panels.js";

export async function sourcePage(page, { source: name }) {
  const source = await page.api.get(path`/sources/${name}`);
  const [image, floor, zones] = await Promise.all([
    backdrop(page, name),
    backdrop(page, null),
    page.api.all("/zones"),
  ]);
  const { newest_event: newest, last_heard: heard, calibration_error: error } = source.state;
  const summary = facts([
    ["Health", health(page, source)],
    ["Newest event", newest ? page.clock.full(newest) : "None"],
    ["Last heard", page.clock.full(heard)],
    ["Heartbeat", source.heartbeat ? duration(source.heartbeat) : "Not watched"],
    ["Calibration error", error != null && `${number(error, 3)} m`],
  ]);
  const plans = {
    image: stage("px", "Camera image", image, []),
    floor: stage("m", "Floor plan", floor, zones),
  };
  const missing = empty(
    "No image yet",
    "Upload a still from this camera to draw or calibrate on it.",
  );
  const inMetres = page.site.units === "m";
  return [
    heading(name, "Source", uploadButton(page, name, image)),
    h("section.card.padded", summary),
    h(
      inMetres ? "div.halves" : "div",
      h("section.card", cardHead("Camera image"), image.picture ? plans.image.element : missing),
      inMetres && h("section.card", cardHead("Floor plan"), plans.floor.element),
    ),
    inMetres && calibration(page, source, plans, image.picture),
  ];
}

function stage(units, title, ground, zones) {
  const plan = new Plan({ units, label: title, layers: ["ground", "zones", "draft"] });
  plan.draw("ground", ground.layer);
  plan.draw("zones", zonesLayer(zones));
  plan.frame([...ground.corners, ...zones.flatMap(corners)]);
  return plan;
}
