// Draws a zone or a tripwire on the plan, or changes one.

import { ask, cardHead, field, form, select, SLUG } from "../kit/controls.js";
import { fill, h, svg } from "../kit/dom.js";
import { go, path, to } from "../kit/links.js";
import { toast } from "../kit/states.js";
import { corners, dot, line, outline } from "../plan/layers.js";

const SHAPES = {
  polygon: { title: "Polygon", least: 3, most: 1000, hint: "Click each corner." },
  circle: { title: "Circle", least: 2, most: 2, hint: "Click the centre, then the rim." },
  line: { title: "Tripwire", least: 2, most: 2, hint: "Click its two ends." },
  none: { title: "None: card readers only", least: 0, most: 0 },
};
const DIRECTIONS = [
  ["both", "Both ways"],
  ["left_to_right", "Left to right"],
  ["right_to_left", "Right to left"],
];

/** `zone` is the one to change, if any. A new one in pixels hears only `camera`. */
export function editor(page, plan, { zone, zones, camera }) {
  const back = to.site(page.site.name, { source: camera });
  let points = zone ? pointsOf(zone) : [];
  const kinds = Object.entries(SHAPES).map(([name, { title }]) => [name, title]);
  const drawn = zone ? (Object.keys(SHAPES).find((name) => zone[name]) ?? "none") : "polygon";
  const kind = select(kinds, drawn, { onchange: () => change([]) });
  const direction = select(DIRECTIONS, zone?.line?.direction, { onchange: redraw });
  const directionField = field("Counts crossings", direction);
  const typed = h("textarea", { rows: 5, spellcheck: "false", oninput: readTyped });
  const hint = h("span");
  const pointsField = field("Points", typed, [
    hint,
    " Drag a point to move it, or type “x, y” on each line.",
  ]);

  function shape() {
    if (points.length < SHAPES[kind.value].least) return null;
    const [start, end] = points;
    if (kind.value === "polygon") return { polygon: points, holes: zone?.holes ?? [] };
    if (kind.value === "line") return { line: { start, end, direction: direction.value } };
    if (kind.value === "none") return {};
    const radius = Number(Math.hypot(end[0] - start[0], end[1] - start[1]).toPrecision(10));
    return { circle: { center: start, radius } };
  }

  function redraw() {
    plan.draw("draft", () => [
      points.length > 0 &&
        (shape() ? outline(plan, shape()) : svg("path.wire", { d: line(plan, points) })),
      points.map((point, n) => {
        const handle = dot(plan, "circle.handle", point, 6);
        handle.addEventListener("pointerdown", (event) => drag(event, n));
        return handle;
      }),
    ]);
  }

  function change(changed) {
    points = changed;
    typed.value = points.map((point) => point.join(", ")).join("\n");
    typed.setCustomValidity("");
    directionField.hidden = kind.value !== "line";
    pointsField.hidden = kind.value === "none";
    fill(hint, SHAPES[kind.value].hint);
    redraw();
  }

  function readTyped() {
    const rows = typed.value.split("\n").filter((row) => row.trim());
    const read = rows.map((row) =>
      row
        .trim()
        .split(/[\s,]+/)
        .filter(Boolean)
        .map(Number),
    );
    const valid = read.every((point) => point.length === 2 && point.every(Number.isFinite));
    const fits = read.length <= SHAPES[kind.value].most;
    typed.setCustomValidity(
      !valid ? "Give two numbers on each line." : fits ? "" : "There are too many points.",
    );
    if (valid && fits) points = read;
    redraw();
  }

  function drag(event, n) {
    event.stopPropagation();
    const ended = new AbortController();
    const { signal } = ended;
    // With the pointer held by the frame, letting go is no click on the plan.
    plan.element.setPointerCapture(event.pointerId);
    plan.element.addEventListener("pointermove", (move) => change(points.with(n, plan.at(move))), {
      signal,
    });
    plan.element.addEventListener("lostpointercapture", () => ended.abort(), { signal });
  }

  async function save({ name }) {
    if (!shape())
      throw new Error(`It needs ${SHAPES[kind.value].least} points. ${SHAPES[kind.value].hint}`);
    if (!zone && zones.some((each) => each.name === name))
      throw new Error(`There is a zone ${name} already.`);
    const rest = zone ? await page.api.get(path`/zones/${name}`) : { sources: camera && [camera] };
    const body = { ...rest, polygon: null, holes: [], circle: null, line: null, ...shape() };
    const { rebuild } = await page.api.put(path`/zones/${name}`, body);
    toast(`Saved ${name}.${rebuild ? " Its past visits are being worked out." : ""}`);
    go(back);
  }

  function remove() {
    const warning = h("p", "Its visits and rules go with it. Its alerts stay.");
    ask(`Delete ${zone.name}?`, warning, "Delete zone", () =>
      page.api.delete(path`/zones/${zone.name}`).then(() => go(back)),
    );
  }

  plan.pick((point) => {
    const isRepeat = String(point) === String(points.at(-1));
    if (points.length < SHAPES[kind.value].most && !isRepeat) change([...points, point]);
  });
  change(points);
  const fields = [
    field(
      "Name",
      h("input", { name: "name", value: zone?.name, readonly: Boolean(zone), ...SLUG }),
    ),
    field("Shape", kind),
    directionField,
    pointsField,
    h(
      "div.row",
      h(
        "button.small",
        { type: "button", onclick: () => change(points.slice(0, -1)) },
        "Undo last point",
      ),
    ),
  ];
  const deletion = zone && h("button.danger", { type: "button", onclick: remove }, "Delete…");
  return h(
    "section.card",
    cardHead(zone ? "Edit zone" : "New zone"),
    h(
      "div.padded",
      form(fields, "Save zone", save, h("a.button", { href: back }, "Cancel"), deletion),
    ),
  );
}

function pointsOf(zone) {
  const { center, radius } = zone.circle ?? {};
  return center ? [center, [center[0] + radius, center[1]]] : corners(zone);
}
