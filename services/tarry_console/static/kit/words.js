// Numbers and names as people say them.

export const number = (value, digits = 1) =>
  value.toLocaleString("en", { maximumFractionDigits: digits });

export const count = (value, thing) => `${number(value)} ${thing}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${number(100 * share, share < 0.1 ? 1 : 0)}%`;
export const plain = (name) => name[0].toUpperCase() + name.slice(1).replace(/[_-]/g, " ");

export function duration(seconds) {
  if (seconds < 120) return `${number(seconds)} s`;
  if (seconds < 7200) return `${number(seconds / 60)} min`;
  return seconds < 172_800 ? `${number(seconds / 3600)} h` : `${number(seconds / 86_400, 0)} days`;
}

export const METRICS = {
  visits: { title: "Visits", say: number },
  occupation: { title: "Time occupied", say: percent },
  max_duration: { title: "Longest stay", say: duration },
  mean_duration: { title: "Mean stay", say: duration },
};

export function shapeOf(zone) {
  if (zone.line) return "Tripwire";
  return zone.polygon || zone.circle ? "Area" : "Events only";
}
