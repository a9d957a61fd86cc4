// Chooses the moment that the site page shows: the latest, or any time of any day.

import { SECOND } from "../kit/clock.js";
import { dayPicker } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";

export class Timeline {
  /** The chosen instant, or null for the latest. */
  at;
  day;
  #playing = null;

  constructor(clock, at, onChange) {
    Object.assign(this, { clock, at, onChange });
    const oninput = () => this.#choose(Number(this.slider.value));
    this.slider = h("input", {
      type: "range",
      step: 5 * SECOND,
      "aria-label": "Time of day",
      oninput,
    });
    this.picker = dayPicker(null, (day) => this.#choose(this.#sameTimeOn(day)));
    this.time = h("span.time");
    this.play = h("button.toggle", { onclick: () => this.#setPlaying(!this.#playing) }, "Play");
    this.latest = h("button.toggle", { onclick: () => this.#choose(null) }, "Latest");
    this.element = h("div.timeline", this.picker, this.slider, this.time, this.play, this.latest);
  }

  /** Moves on by the time that has passed, if it is playing. */
  tick() {
    if (this.#playing)
      [this.at, this.#playing] = [this.at + Date.now() - this.#playing, Date.now()];
    return Boolean(this.#playing);
  }

  show(instant, isLive = this.isLive) {
    Object.assign(this, { shown: instant, isLive });
    if (this.day !== this.clock.day(instant)) {
      this.day = this.picker.querySelector("input").value = this.clock.day(instant);
      const [start, end] = this.clock.span(this.day);
      Object.assign(this.slider, { min: start, max: end - SECOND });
    }
    this.slider.value = instant;
    this.slider.ariaValueText = this.time.textContent = this.clock.second(instant);
    this.latest.ariaPressed = String(this.at === null);
    fill(this.latest, isLive && h("span.pulse"), isLive ? "Live" : "Latest");
    this.play.disabled = this.at === null;
  }

  #sameTimeOn(day) {
    const [start, end] = this.clock.span(day);
    return Math.min(start + this.shown - this.slider.min, end - SECOND);
  }

  #setPlaying(playing) {
    this.#playing = playing ? Date.now() : null;
    this.play.ariaPressed = String(playing);
  }

  #choose(at) {
    this.at = at;
    if (at === null) this.#setPlaying(false);
    else this.show(at);
    this.onChange();
  }
}
