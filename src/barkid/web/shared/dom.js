// Describing a page, and bringing the document into line with the description.
//
//   h(tag, properties, ...children)  describes an element. It does not make one.
//   render(parent, ...children)      changes only what differs, so focus, typed text and scroll stay.
//   button(text, onclick, className) describes a plain button.
//   count(3, "tree"), percent(0.4)   are the pages' common wordings.
//   download(file)                   hands a file to the browser, which never says if it was kept.
//
// Children are descriptions, strings, real nodes (left as they are) or arrays of these. False, null,
// undefined and "" are skipped. Strings only ever become text, so a person's words are never markup.
//
// Properties are the element's own (className, onclick, hidden), or else attributes (ariaPressed,
// role, "data-tree", and all of SVG's). A handler reaches its element as event.currentTarget.
//   key    Siblings with the same tag and key are the same element from one render to the next. Give
//          one to each item of a list, and to a screen or field that must start afresh for a new record.
//   style  An object, such as {"--share": "40%"}.
//   value  Never overwrites a text field that has the focus.
//   onmount(element) is called once, when the element is made.

/** @typedef {{tag: string, properties: Record<string, any>, children: Child[]}} Description */
/** @typedef {Description | Node | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

const SVG = "http://www.w3.org/2000/svg";

/** What each rendered node was last made from. @type {WeakMap<Node, {identity: string, properties: Record<string, any>}>} */
const rendered = new WeakMap();

/** @param {string} tag @param {Record<string, any>} properties @param {Child[]} children @returns {Description} */
export const h = (tag, properties = {}, ...children) => ({ tag, properties, children });

/** @param {string} text @param {(event: MouseEvent) => unknown} onclick */
export const button = (text, onclick, className = "") => h("button", { type: "button", onclick, className }, text);

/** @param {number} number @param {string} noun */
export const count = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

/** Never 100%: no photo makes a name certain. @param {number} share */
export const percent = (share) => (share < 0.01 ? "<1%" : `${Math.min(99, Math.round(100 * share))}%`);

/** @param {File} file */
export function download(file) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

/** @param {Element} parent @param {Child[]} children */
export function render(parent, ...children) {
  const spare = new Map([...parent.childNodes].map((node) => [rendered.get(node)?.identity, node]));
  const nodes = identified(children).map(([identity, child]) => {
    if (child instanceof Node) return child;
    const node = spare.get(identity) ?? create(child, parent);
    spare.delete(identity);
    update(node, child, identity);
    return node;
  });
  arrange(parent, nodes);
}

/**
 * A child without a key is known by its place among the arguments, skipped ones included, so that
 * a warning that comes and goes does not turn one of its siblings into another.
 * @param {Child[]} children @returns {[string, Description | Node | string][]}
 */
function identified(children, prefix = "") {
  return children.flatMap((child, index) => {
    if (!child) return [];
    if (Array.isArray(child)) return identified(child, `${prefix}${index}.`);
    if (typeof child === "string" || child instanceof Node) return [[`${prefix}${index}`, child]];
    const { key } = child.properties;
    return [[key === undefined ? `${child.tag} at ${prefix}${index}` : `${child.tag} key ${key}`, child]];
  });
}

/** @param {Description | string} child @param {Element} parent @returns {Node} */
function create(child, parent) {
  if (typeof child === "string") return document.createTextNode(child);
  const isDrawing = child.tag === "svg" || parent.namespaceURI === SVG;
  return isDrawing ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/** @param {Node} node @param {Description | string} child @param {string} identity */
function update(node, child, identity) {
  const before = rendered.get(node)?.properties;
  if (typeof child === "string") {
    if (node.nodeValue !== child) node.nodeValue = child;
    rendered.set(node, { identity, properties: {} });
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  const { key, onmount, value, ...properties } = child.properties;
  for (const name in { ...before, ...properties }) {
    // A person can change `checked`, so the last render does not say what it is now.
    if (name !== "value" && (properties[name] !== before?.[name] || name === "checked")) {
      setProperty(element, name, properties[name], before?.[name]);
    }
  }
  render(element, ...child.children);
  // After the children, as a select's value must be one of its options.
  if (value !== undefined) properties.value = setValue(/** @type {HTMLInputElement} */ (element), value, before?.value);
  rendered.set(node, { identity, properties });
  if (!before) onmount?.(element);
}

/** @param {HTMLElement} element @param {string} name @param {any} value @param {any} before */
function setProperty(element, name, value, before) {
  const isAria = /^aria[A-Z]/.test(name);
  const isOwn = name.startsWith("on") || (name in element && element.namespaceURI !== SVG && !isAria && name !== "role");
  const attribute = isAria ? `aria-${name.slice(4).toLowerCase()}` : name === "className" ? "class" : name;
  if (name === "style") {
    for (const part in { ...before, ...value }) element.style.setProperty(part, value?.[part] ?? "");
  } else if (value === undefined || value === null) {
    if (name.startsWith("on")) Reflect.set(element, name, null);
    else element.removeAttribute(attribute);
  } else if (isOwn) Reflect.set(element, name, value);
  else element.setAttribute(attribute, value);
}

/** @param {HTMLInputElement} field @param {any} value @param {any} before @returns The last value that the field took. */
function setValue(field, value, before) {
  if (field.value === value) return value;
  const holdsTyping = field.matches("input, textarea") && (value === before || field === document.activeElement);
  return holdsTyping ? before : (field.value = value);
}

/** Moving a node takes its focus away, so the others move around the one that has it. @param {Element} parent @param {Node[]} nodes */
function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || (node.parentNode === parent && node.contains(document.activeElement))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
