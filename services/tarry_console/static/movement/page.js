// What a movement rule has learned of a scene: its semantic map and its clusters.

import { cardHead, dayPicker, heading, legend, select } from "../kit/controls.js";
import { h, svg } from "../kit/dom.js";
import { go, to } from "../kit/links.js";
import { empty, load, loaded } from "../kit/states.js";
import { number, percent } from "../kit/words.js";
import { box } from "../plan/layers.js";
import { chooseCamera, sceneBackdrop } from "../plan/pictures.js";
import { Plan } from "../plan/view.js";
import { trainButton } from "../zones/training.js";
import { clusterCard } from "./clusters.js";
import { trainingCard } from "./jobs.js";
import { scoresChart } from "./scores.js";

const ACTIVITIES = {
  transit: "Passing through",
  light_movement: "Moving a little",
  stationary: "Standing",
};

export async function movementPage(page) {
  const { api, site, query } = page;
  const [rules, { camera, cameras }, { at }] = await Promise.all([
    api.all("/rules", { kind: "movement" }),
    chooseCamera(page, query.source),
    api.get("/occupancy"),
  ]);
  const day = page.clock.day(at);
  const rule = rules.find((each) => each.name === query.rule) ?? rules[0];
  if (!rule) return [heading("Movement", site.name), h("div.card", noRule(page, day))];

  const scene = { rule: rule.name, source: camera };
  function chooser(part, label, names) {
    const onchange = (event) =>
      go(to.movement(site.name, { ...scene, [part]: event.target.value }));
    return names.length > 1 && select(names, scene[part], { "aria-label": label, onchange });
  }
  const tools = [
    chooser(
      "rule",
      "Rule",
      rules.map((each) => each.name),
    ),
    chooser("source", "Camera", cameras),
    trainButton(page, day),
  ];
  const training = trainingCard(page, rule);
  const waiting = empty(
    "Still learning",
    "The map and its clusters appear after the first training.",
  );
  return [
    heading("Movement", `${site.name} · times in ${site.timezone}`, tools),
    rule.state.model
      ? loaded("div.stack", () => learned(page, scene, day, training))
      : h("div.columns", h("div.card", waiting), training),
  ];
}

function noRule(page, day) {
  async function before() {
    const taken = (await page.api.all("/rules")).some(
      (rule) => rule.name === "movement" && rule.kind !== "movement",
    );
    if (taken)
      throw new Error("Another rule is named movement. Put a movement rule through the API.");
    await page.api.put("/rules/movement", { kind: "movement" });
  }
  const text =
    "A movement rule learns the whole scene from its tracks, with no zones, and alerts on what is rare there.";
  return empty(
    "No movement rule yet",
    text,
    trainButton(page, day, { label: "Add one and train it…", before }),
  );
}

async function learned(page, scene, day, training) {
  const [{ regions }, clusters, ground] = await Promise.all([
    page.api.get("/movement/map", scene),
    page.api.all("/movement/clusters", scene),
    sceneBackdrop(page, scene.source),
  ]);
  const cells = regions.flatMap(({ low, high }) => [low, high]);

  function newPlan(label) {
    const plan = new Plan({
      units: page.site.units,
      label,
      layers: ["ground", "regions", "tracks"],
    });
    plan.draw("ground", ground.layer);
    plan.frame([...ground.corners, ...cells]);
    return plan;
  }

  const map = newPlan("Semantic map");
  map.draw("regions", () => busiestLevel(regions).map((region) => cell(map, region)));
  const scores = h("div");
  const showScores = (chosen) => load(scores, () => scoresChart(page, scene, chosen));
  showScores(day);
  return [
    h(
      "div.columns",
      h(
        "div.stack",
        h(
          "section.card.map",
          cardHead("Semantic map", legend(Object.entries(ACTIVITIES))),
          map.element,
        ),
        h(
          "section.card",
          cardHead("How strange each window was", dayPicker(day, showScores)),
          scores,
        ),
      ),
      training,
    ),
    h(
      "div",
      h("h2", "Clusters"),
      h(
        "p.muted",
        "The kinds of window that training found, with typical tracks. Naming one stops nightly training of this rule, which would lose the name.",
      ),
    ),
    h(
      "div.tiles",
      clusters.map((cluster) => clusterCard(page, scene, cluster, newPlan)),
    ),
  ];
}

/** Indoors, cells lie above one another. */
function busiestLevel(regions) {
  const columns = Map.groupBy(regions, ({ low }) => `${low[0]} ${low[1]}`).values();
  return [...columns].map((column) =>
    column.reduce((best, each) => (each.share > best.share ? each : best)),
  );
}

function cell(plan, { low, high, activity, speed, share }) {
  const title = `${ACTIVITIES[activity]} · ${number(speed, 2)} ${plan.units}/s · ${percent(share)} of the time`;
  return svg("rect", { ...box(plan, low, high), class: activity, rx: 3 }, svg("title", title));
}
