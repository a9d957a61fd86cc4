// The pairs of points that tie a camera's image to the floor.

import { cardHead, form, table } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { go, path } from "../kit/links.js";
import { toast } from "../kit/states.js";
import { dot, label } from "../plan/layers.js";

const LEAST_PAIRS = 4;
const SIDES = ["image", "floor"];

export function calibration(page, source, plans, picture) {
  const scales = { image: imageScale(source, picture), floor: [1, 1] };
  const pairs = structuredClone(source.calibration?.pairs ?? []);
  const list = h("div.wide");
  const canEdit = page.can("admin");

  function drawPoints() {
    for (const side of SIDES) {
      const points = pairs.map((pair) =>
        pair[side]?.map((value, axis) => value * scales[side][axis]),
      );
      const mark = (plan, point, n) => [
        dot(plan, "circle.handle", point, 5),
        label(plan, point, n + 1, 10),
      ];
      plans[side].draw("draft", (plan) => points.map((point, n) => point && mark(plan, point, n)));
    }
  }

  function cell(pair, n, side, axis) {
    if (!pair[side]) return h("td.muted", axis ? "" : `Click the ${side}`);
    function oninput(event) {
      pair[side][axis] = Number(event.target.value);
      drawPoints();
    }
    const name = `${side} ${"xy"[axis]} of pair ${n + 1}`;
    const attributes = {
      type: "number",
      step: "any",
      required: true,
      readonly: !canEdit,
      "aria-label": name,
    };
    return h("td", h("input", { ...attributes, value: pair[side][axis], oninput }));
  }

  function draw() {
    function row(pair, n) {
      const onclick = () => pairs.splice(n, 1) && draw();
      const remove = canEdit && h("button.small", { type: "button", onclick }, "Remove");
      return h(
        "tr",
        h("td", n + 1),
        SIDES.map((side) => [0, 1].map((axis) => cell(pair, n, side, axis))),
        h("td", remove),
      );
    }
    fill(
      list,
      pairs.length > 0 &&
        table(["Pair", "Image x", "Image y", "Floor x", "Floor y", ""], pairs.map(row)),
    );
    drawPoints();
  }

  function add(side, clicked) {
    const point = clicked.map((value, axis) => Number((value / scales[side][axis]).toFixed(4)));
    const waiting = pairs.find((pair) => !pair[side]);
    if (waiting) waiting[side] = point;
    else pairs.push({ [side]: point });
    draw();
  }

  async function save() {
    if (pairs.some((pair) => !pair.image || !pair.floor))
      throw new Error("A point still lacks its partner.");
    if (!pairs.length && !source.calibration) throw new Error(`It needs ${LEAST_PAIRS} pairs.`);
    const address = path`/sources/${source.name}`;
    const now = await page.api.get(address);
    // With the frame's size, the pairs also serve a camera that posts fractions of it.
    const frame =
      now.frame_size ?? (picture?.extent.x[1] > 2 ? farCorner(picture).map(Math.round) : null);
    await page.api.put(address, {
      ...now,
      frame_size: frame,
      calibration: pairs.length ? { pairs } : null,
    });
    toast(pairs.length ? "Calibration saved." : "Calibration removed.");
    go();
  }

  if (canEdit) for (const side of SIDES) plans[side].pick((point) => add(side, point));
  draw();
  const help = `For a camera that reports pixels. Click a spot on the ground in the image, then the same spot on the plan. Do that for ${LEAST_PAIRS} or more spots, well spread out.`;
  const body = canEdit ? form([h("p.muted", help), list], "Save calibration", save) : list;
  return (
    (canEdit || pairs.length > 0) &&
    h("section.card", cardHead("Calibration"), h("div.padded", body))
  );
}

/** Pairs are in fractions of the frame or in its pixels, and a still can be of another size. */
function imageScale({ calibration: saved, frame_size: frame }, picture) {
  const inFractions = saved?.pairs.every(({ image }) => image.every((each) => Math.abs(each) <= 2));
  const whole = inFractions ? [1, 1] : frame;
  return whole && picture ? farCorner(picture).map((size, axis) => size / whole[axis]) : [1, 1];
}

const farCorner = ({ extent }) => [extent.x[1], extent.y[1]];
