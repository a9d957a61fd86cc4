// A picture of a site's coordinates that can be moved and zoomed, with layers drawn on it.

import { fill, h, svg } from "../kit/dom.js";
import { number } from "../kit/words.js";

const DRAG_PIXELS = 4;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Plan {
  #layers = new Map();
  #center = [0, 0];
  #home = [
    [0, 0],
    [1, 1],
  ];
  #moved = false;
  #onPick = null;
  #pressed = false;
  size = [0, 0];
  /** Pixels of the screen for each of the site's units. */
  scale = 1;

  /** `layers` names them from the bottom up. In pixels, y points down. */
  constructor({ units, label, layers }) {
    this.units = units;
    this.down = units === "px" ? 1 : -1;
    this.svg = svg("svg", { tabindex: 0, role: "application", "aria-label": label });
    for (const name of [...layers, "ruler"]) {
      this.#layers.set(name, { group: this.svg.appendChild(svg("g", { class: name })) });
    }
    const button = (name, sign, onclick) =>
      h("button.icon", { "aria-label": name, title: name, onclick }, sign);
    const buttons = [
      button("Zoom in", "+", () => this.#zoom(1.5)),
      button("Zoom out", "−", () => this.#zoom(1 / 1.5)),
      button("Show all", "▢", () => this.#goHome()),
    ];
    this.element = h("div.plan", this.svg, h("span.crosshair"), h("div.zoom.joined", buttons));
    this.draw("ruler", () => this.#ruler());
    this.#listen();
  }

  /** `make` gives the layer's elements, now and whenever the view changes. */
  draw(name, make = () => []) {
    const layer = Object.assign(this.#layers.get(name), { make });
    // Replacing what is under a pressed pointer would lose the click.
    if (this.size[0] && !this.#pressed) fill(layer.group, make(this));
  }

  /** Shows all these points, unless someone has chosen another view. */
  frame(points) {
    const fallback =
      this.units === "px"
        ? [
            [0, 0],
            [1280, 720],
          ]
        : [
            [0, 0],
            [20, 12],
          ];
    const all = points.length ? points : fallback;
    this.#home = [Math.min, Math.max].map((pick) =>
      [0, 1].map((axis) => all.reduce((best, point) => pick(best, point[axis]), all[0][axis])),
    );
    if (!this.#moved) this.#goHome();
  }

  /** While there is an `onPick`, a click or Enter gives it a point. */
  pick(onPick) {
    this.#onPick = onPick;
    this.element.classList.toggle("picking", Boolean(onPick));
  }

  toScreen([x, y]) {
    const [width, height] = this.size;
    const [across, along] = [x - this.#center[0], (y - this.#center[1]) * this.down];
    return [width / 2 + across * this.scale, height / 2 + along * this.scale];
  }

  /** The point under a pointer, to as many digits as the screen can tell apart. */
  at(event) {
    const { left, top } = this.svg.getBoundingClientRect();
    return this.#rounded(this.fromScreen([event.clientX - left, event.clientY - top]));
  }

  #rounded(point) {
    const digits = Math.min(Math.max(Math.ceil(Math.log10(this.scale)), 0), 9);
    return point.map((value) => Number(value.toFixed(digits)));
  }

  fromScreen([x, y]) {
    const [across, along] = [x - this.size[0] / 2, (y - this.size[1] / 2) * this.down];
    return [this.#center[0] + across / this.scale, this.#center[1] + along / this.scale];
  }

  #goHome() {
    const [low, high] = this.#home;
    const least = this.units === "px" ? 1 : 12;
    const fits = (axis) =>
      Math.max(this.size[axis] - 32, 1) / Math.max(high[axis] - low[axis], least);
    this.scale = Math.min(fits(0), fits(1));
    this.#look([0, 1].map((axis) => (low[axis] + high[axis]) / 2));
    this.#moved = false;
  }

  #look(center) {
    [this.#center, this.#moved] = [center, true];
    this.#redraw();
  }

  #redraw() {
    for (const [name, { make }] of this.#layers) this.draw(name, make);
  }

  #shift(right, down) {
    this.#look(this.fromScreen([this.size[0] / 2 - right, this.size[1] / 2 - down]));
  }

  #zoom(factor, about = this.#center) {
    this.scale *= factor;
    this.#look(about.map((value, axis) => value + (this.#center[axis] - value) / factor));
  }

  /** The longest round length that fits in so many pixels. */
  roundLength(pixels) {
    const power = 10 ** Math.floor(Math.log10(pixels / this.scale));
    return power * ([5, 2].find((each) => each * power * this.scale <= pixels) ?? 1);
  }

  #ruler() {
    const length = this.roundLength(100);
    const y = this.size[1] - 14;
    return [
      svg("path", { d: `M14 ${y - 4}v4h${length * this.scale}v-4` }),
      svg("text", { x: 20 + length * this.scale, y: y + 1 }, `${number(length, 4)} ${this.units}`),
    ];
  }

  #listen() {
    let [last, dragged] = [null, false];
    const on = (type, handle) => this.svg.addEventListener(type, handle, { passive: false });
    on("pointerdown", (event) => ([last, dragged, this.#pressed] = [event, false, true]));
    for (const type of ["pointerup", "pointerleave"]) {
      on(type, () => {
        if (this.#pressed) setTimeout(() => this.#redraw());
        [last, this.#pressed] = [null, false];
      });
    }
    on("pointermove", (event) => {
      if (!last || event.buttons !== 1) return;
      const step = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!dragged && Math.hypot(...step) < DRAG_PIXELS) return;
      this.svg.setPointerCapture(event.pointerId);
      [last, dragged, this.#pressed] = [event, true, false];
      this.#shift(...step);
    });
    on("click", (event) => dragged || this.#onPick?.(this.at(event)));
    on("wheel", (event) => {
      // A plain wheel scrolls the page, until the plan has been clicked.
      if (!event.ctrlKey && document.activeElement !== this.svg) return;
      event.preventDefault();
      this.#zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, this.at(event));
    });
    on("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (ARROWS[event.key])
        this.#shift(...ARROWS[event.key].map((n) => n * (event.shiftKey ? 2 : 24)));
      else if ("+=-".includes(event.key)) this.#zoom(event.key === "-" ? 1 / 1.5 : 1.5);
      else if (event.key === "Enter") this.#onPick?.(this.#rounded(this.#center));
      else return;
      event.preventDefault();
    });
    new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      if (this.#moved) this.#look(this.#center);
      else this.#goHome();
    }).observe(this.svg);
  }
}
