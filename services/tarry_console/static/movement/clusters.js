// The kinds of window that training found, for a person to name and mark.

import { badge, field, form, tick } from "../kit/controls.js";
import { fill, h, svg } from "../kit/dom.js";
import { search } from "../kit/links.js";
import { toast } from "../kit/states.js";
import { percent } from "../kit/words.js";
import { dot, line } from "../plan/layers.js";

/** Each ends in a dot, which shows the way that it went. */
const typicalTracks = (tracks) => (plan) =>
  tracks
    .filter((points) => points.length)
    .map((points) => [
      svg("path.trail", { d: line(plan, points) }),
      dot(plan, "circle.track", points.at(-1), 3.5),
    ]);

/** `newPlan` gives a plan of the scene. */
export function clusterCard(page, scene, cluster, newPlan) {
  const plan = newPlan(`Typical tracks of cluster ${cluster.cluster}`);
  plan.draw("tracks", typicalTracks(cluster.tracks));
  const header = h("header");

  function drawHeader({ name, label }) {
    const title = h(
      "div",
      h("h2", name ?? `Cluster ${cluster.cluster}`),
      h("small", `${percent(cluster.share)} of windows`),
    );
    fill(header, title, badge(label, label === "abnormal" ? "critical" : "plain"));
  }

  async function save({ name, abnormal }) {
    const naming = { name: name.trim() || null, label: abnormal ? "abnormal" : "normal" };
    const { id } = await page.api.put(
      `/movement/clusters/${cluster.cluster}${search(scene)}`,
      naming,
    );
    await page.api.result(id);
    drawHeader(naming);
    toast("Cluster saved.");
  }

  drawHeader(cluster);
  const name = field(
    "Name",
    h("input", { name: "name", value: cluster.name, maxlength: 128, autocomplete: "off" }),
  );
  const mark = tick("Abnormal: raise an alert", {
    name: "abnormal",
    checked: cluster.label === "abnormal",
  });
  return h(
    "section.card.cluster",
    header,
    plan.element,
    page.can("admin") && h("div.padded", form(name, "Save", save, mark)),
  );
}
