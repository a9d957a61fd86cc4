// Builds elements. Strings only ever become text nodes, so no name or id can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", {href, onclick}, "Text")`. Attributes are optional, and empty children vanish. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG, tag), selector, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Like `fill`, but the keyboard stays on the link that it was on. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.href;
  fill(element, ...children);
  if (focused) [...element.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest);
}
