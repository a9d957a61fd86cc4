// One route of the API.

import { snippet } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { plain } from "../kit/words.js";
import { lazy, prose } from "./schemas.js";

export function operationView(schemas, operation) {
  const { method, path, summary, operationId } = operation;
  const isGenerated = summary.toLowerCase() === operationId.replaceAll("_", " ");
  const title = [
    h("span.method", { "data-method": method }, method.toUpperCase()),
    h("code.grow", path),
    h("span.muted", isGenerated ? plain(operationId) : summary),
  ];
  const details = lazy(title, () => body(schemas, operation), "details.operation");
  details.id = operationId;
  return details;
}

function body(schemas, operation) {
  const { description = "", parameters = [], requestBody, responses } = operation;
  const contents = Object.entries(requestBody?.content ?? {});
  const answers = Object.entries(responses).filter(([status]) => status !== "default");
  const examples = contents.flatMap(([type, content]) =>
    examplesOf(content).map((each) => [type, each]),
  );
  return [
    description.split("\n\n").map((paragraph) => h("p", prose(paragraph))),
    parameters.length > 0 && h("h3", "Parameters"),
    parameters.map((each) => schemas.row(each.name, each.schema, each.required, each.description)),
    contents.length > 0 && [
      h("h3", `Body · ${contents.map(([type]) => type).join(", ")}`),
      schemas.fields(contents[0][1].schema),
    ],
    answers.map(([status, { content = {} }]) => [
      h("h3", [`Answer ${status}`, ...Object.keys(content)].join(" · ")),
      schemas.fields(Object.values(content)[0]?.schema),
    ]),
    h("h3", examples.length > 1 ? "Examples" : "Example"),
    (examples.length ? examples : [[]]).map(([type, example]) =>
      snippet(curl(operation, type, example)),
    ),
  ];
}

function examplesOf({ schema, example, examples }) {
  if (examples) return Object.values(examples).map(({ value }) => value);
  return [...(example ? [example] : []), ...(schema?.examples ?? [])];
}

function curl({ method, path, parameters = [], security }, type, example) {
  const needed = parameters.filter((each) => each.in === "query" && each.required);
  const query = needed.map(({ name }) => `${name}={${name}}`).join("&");
  const address = `${path}${query && "?"}${query}`.replace(
    /{(\w+)}/g,
    (_, name) => `$${name.toUpperCase()}`,
  );
  const text = typeof example === "string" ? example : JSON.stringify(example);
  return [
    `curl${method === "get" ? "" : ` -X ${method.toUpperCase()}`} "$TARRY_URL${address}"`,
    security?.length && '-H "Authorization: Bearer $KEY"',
    type && `-H 'Content-Type: ${type}'`,
    type && `--data-binary '${text.replaceAll("'", "'\\''")}'`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
