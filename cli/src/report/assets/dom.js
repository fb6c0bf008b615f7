// Making elements. Text goes in only as text nodes, so no label or variable is ever markup.

/// <reference path="types.d.ts" />

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 * @returns {E}
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const part of content) if (part) element.append(part);
  return element;
}

/** @type {(name: string, attributes?: Attributes, content?: Content[]) => HTMLElement} */
export const html = (name, attributes = {}, content = []) =>
  fill(document.createElement(name), attributes, content);

/** @type {(name: string, attributes?: Attributes, content?: Content[]) => SVGElement} */
export const svg = (name, attributes = {}, content = []) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, content);

/** @type {(attributes: Attributes, content: Content[], action: () => void) => HTMLElement} */
export function button(attributes, content, action) {
  const element = html('button', { type: 'button', ...attributes }, content);
  element.addEventListener('click', action);
  return element;
}

/** @type {(title: string, content: Content[]) => HTMLElement} */
export const section = (title, content) => html('section', {}, [html('h3', {}, [title]), ...content]);

/**
 * A box that scrolls, by keyboard too.
 * @type {(label: string, kind: string, content: Content[]) => HTMLElement}
 */
export const scroller = (label, kind, content) =>
  html('div', { class: `box ${kind}`, tabindex: 0, role: 'group', 'aria-label': label }, content);

/**
 * Scrolls a box, and not the page, until an element in it shows.
 * @type {(box: Element, element: Element | null | undefined) => void}
 */
export function reveal(box, element) {
  if (!element) return;
  const [outer, inner] = [box.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 5;
}

/** @type {(elements: Element[], current: number) => void} */
export function markCurrent(elements, current) {
  elements.forEach((element, index) => element.setAttribute('aria-current', String(index === current)));
}

/**
 * An entry's word, in the colour of its severity.
 * @type {(entry: Entry) => Content}
 */
export const tagOf = ({ tag, severity }) => tag && html('span', { class: `tag ${severity}` }, [tag]);
