// The floor plan or camera image under a plan, and the form that uploads one.

import { action, ask, field } from "../kit/controls.js";
import { h, svg } from "../kit/dom.js";
import { go, path } from "../kit/links.js";
import { box, gridLayer } from "./layers.js";

const MAX_BYTES = 8 << 20;

const pathOf = (source) => (source ? path`/sources/${source}/image` : "/plan");

/** The picture of the first of `sources` that has one, where null stands for the floor plan. */
export async function backdrop(page, ...sources) {
  const all = await page.api.all("/pictures");
  const found = sources.map((name) => all.find((each) => each.source === name)).find(Boolean);
  if (!found) return { corners: [], layer: gridLayer };
  const { image, media_type: type, extent } = await page.api.get(pathOf(found.source));
  const text = atob(image);
  const bytes = new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
  const href = URL.createObjectURL(new Blob([bytes], { type }));
  page.signal.addEventListener("abort", () => setTimeout(() => URL.revokeObjectURL(href), 10_000));

  const corners = [0, 1].map((end) => [extent.x[end], extent.y[end]]);
  const selector = found.source || type === "image/jpeg" ? "image.photo" : "image.drawing";
  function layer(plan) {
    // A new element would blink at each step of a drag.
    const element =
      plan.svg.querySelector("image") ?? svg(selector, { href, preserveAspectRatio: "none" });
    for (const [name, value] of Object.entries(box(plan, ...corners)))
      element.setAttribute(name, value);
    return element;
  }
  return { picture: found, corners, layer };
}

/** A site in pixels is looked at through one camera at a time. A card reader is no camera. */
export async function chooseCamera(page, asked) {
  if (page.site.units !== "px") return { camera: null, cameras: [] };
  const cameras = (await page.api.all("/cameras")).map((each) => each.name);
  return { camera: cameras.includes(asked) ? asked : (cameras[0] ?? null), cameras };
}

/** What a source's positions are drawn on: in metres, all sources share the floor plan. */
export const sceneBackdrop = (page, source) =>
  page.site.units === "px" ? backdrop(page, source, null) : backdrop(page, null);

export function uploadButton(page, source, { picture }) {
  const name = source ? "Camera image" : "Floor plan";
  const old = picture?.source === source ? picture : null;
  return (
    page.can("admin") &&
    h("button", { onclick: () => askForPicture(page, source, name, old) }, `${name}…`)
  );
}

function askForPicture(page, source, title, old) {
  const inMetres = !source && page.site.units === "m";
  const edge = (value) => h("input", { type: "number", step: "any", required: true, value });
  const [[left, right], [low, high]] = ["x", "y"].map((axis) =>
    (old?.extent[axis] ?? [0, null]).map(edge),
  );
  let shape = old && old.height / old.width;

  function keepShape() {
    if (shape && right.value)
      high.value = +(+low.value + (right.value - left.value) * shape).toFixed(2);
  }
  async function measure() {
    const bitmap = await createImageBitmap(file.files[0]).catch(() => null);
    shape = bitmap && bitmap.height / bitmap.width;
    if (bitmap && !inMetres) [left.value, low.value, right.value] = [0, 0, bitmap.width];
    keepShape();
  }
  const file = h("input", {
    type: "file",
    accept: ".png,.jpg,.jpeg,.webp",
    required: !old,
    onchange: measure,
  });
  for (const input of [left, right, low]) input.addEventListener("input", keepShape);

  async function save() {
    const extent = { x: [+left.value, +right.value], y: [+low.value, +high.value] };
    await page.api.put(pathOf(source), {
      extent,
      image: file.files[0] && (await base64(file.files[0])),
    });
    go();
  }
  const [lowName, highName] = inMetres ? ["bottom", "top"] : ["top", "bottom"];
  const fields = [
    field("File", file, "PNG, JPEG or WebP, up to 8 MiB."),
    h("p.muted", `Its edges, in ${inMetres ? "the site's metres" : "the camera's coordinates"}:`),
    h(
      "div.fields.pairs",
      field("x at left", left),
      field("x at right", right),
      field(`y at ${lowName}`, low),
      field(`y at ${highName}`, high),
    ),
  ];
  const remove = () => page.api.delete(pathOf(source)).then(() => go());
  ask(title, fields, "Save", save, old && action("button.danger", "Remove", remove));
}

function base64(file) {
  if (file.size > MAX_BYTES) throw new Error("The file is larger than 8 MiB.");
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
