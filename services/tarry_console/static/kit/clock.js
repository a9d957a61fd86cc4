// Times as a site's own clocks show them. Instants are milliseconds, and days are like 2026-03-02.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const iso = (instant) => new Date(instant).toISOString();
export const addDays = (day, count) => iso(Date.parse(day) + count * DAY).slice(0, 10);

const DATE = { weekday: "short", day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
const dates = new Intl.DateTimeFormat("en-GB", DATE);

export const longDay = (day) => dates.format(Date.parse(day)).replace(",", "");

export class Clock {
  #format;

  constructor(timeZone) {
    // Swedish dates are written as ISO 8601's are.
    this.#format = new Intl.DateTimeFormat("sv", {
      dateStyle: "short",
      timeStyle: "medium",
      timeZone,
    });
  }

  day = (time) => this.#local(time).slice(0, 10);
  minute = (time) => this.#local(time).slice(11, 16);
  second = (time) => this.#local(time).slice(11, 19);
  full = (time) => `${longDay(this.day(time))}, ${this.second(time)}`;

  /** A day's first instant and the next day's. Some days have no midnight, so it is searched for. */
  span(day) {
    return [day, addDays(day, 1)].map((wanted) => {
      let first = Date.parse(wanted) - 15 * HOUR;
      while (this.day(first) < wanted) first += 15 * MINUTE;
      return first;
    });
  }

  #local(time) {
    return this.#format.format(new Date(time));
  }
}
