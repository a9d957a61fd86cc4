// JSON schemas as tables of fields.

import { h } from "../kit/dom.js";

const LIMITS = {
  minimum: "at least",
  exclusiveMinimum: "above",
  maximum: "at most",
  exclusiveMaximum: "under",
  maxLength: "length up to",
  maxItems: "items up to",
  default: "default",
};

/** Descriptions mark code with backticks. */
export const prose = (text = "") =>
  text.split("`").map((part, n) => (n % 2 ? h("code", part) : part));

export class Schemas {
  constructor(specification) {
    this.named = specification.components.schemas;
  }

  resolve(schema = {}) {
    const { $ref: reference, ...own } = schema;
    return reference ? { ...this.resolve(this.named[reference.split("/").at(-1)]), ...own } : own;
  }

  /** The alternatives that it allows, apart from null. */
  choices(given) {
    const schema = this.resolve(given);
    const choices = schema.anyOf ?? schema.oneOf;
    return choices
      ? choices.flatMap((each) => this.choices(each)).filter((each) => each.type !== "null")
      : [schema];
  }

  typeOf(given) {
    const schema = this.resolve(given);
    const choices = schema.anyOf ?? schema.oneOf;
    if (choices) return [...new Set(choices.map((each) => this.typeOf(each)))].join(" | ");
    if (schema.enum || "const" in schema)
      return (schema.enum ?? [schema.const]).map((each) => JSON.stringify(each)).join(" | ");
    if (schema.prefixItems)
      return `[${schema.prefixItems.map((each) => this.typeOf(each)).join(", ")}]`;
    if (schema.type === "array") return `list of ${this.typeOf(schema.items)}`;
    return schema.format ?? schema.type ?? "any";
  }

  row(name, given, required, description) {
    const schema = { ...this.choices(given)[0], ...this.resolve(given) };
    const limits = Object.entries(LIMITS).filter(
      ([key]) => schema[key] != null && schema[key] !== "",
    );
    const inner = this.objects(given);
    return h(
      "div.property",
      h("div", h("code", name), required && h("small.required", "required")),
      h(
        "div",
        h("span.type", this.typeOf(given)),
        h(
          "small",
          limits.map(([key, words]) => ` · ${words} ${JSON.stringify(schema[key])}`),
        ),
        h("p", prose(description ?? schema.description)),
        inner.length > 0 && lazy("Fields", () => this.fields(given)),
      ),
    );
  }

  objects(given) {
    return this.choices(given).flatMap((each) =>
      each.items ? this.objects(each.items) : each.properties ? [each] : [],
    );
  }

  fields(given) {
    const objects = this.objects(given);
    const rows = ({ properties, required = [] }) =>
      Object.entries(properties).map(([name, schema]) =>
        this.row(name, schema, required.includes(name)),
      );
    if (objects.length === 1) return rows(objects[0]);
    return objects.map((each) =>
      lazy(each.title, () => [h("p.muted", prose(each.description)), rows(each)]),
    );
  }
}

/** Its content is made when it is first opened, which keeps a page of all the routes quick. */
export function lazy(summary, make, selector = "details") {
  const details = h(selector, h("summary", summary));
  details.addEventListener("toggle", () => details.append(h("div.inside", make())), { once: true });
  return details;
}
