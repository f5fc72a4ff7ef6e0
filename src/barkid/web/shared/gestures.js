// Dragging, pinching and the wheel, for anything that pans and zooms.
//
//   panAndZoom(element, {pan(dx, dy), zoom(factor, x, y), wheelNeedsCtrl})
//
// Distances are in pixels, and x and y are from the element's centre. A drag is not also a click.
// In a page that scrolls, set wheelNeedsCtrl, so that the wheel alone still scrolls it.

const DRAG_PIXELS = 5;
const WHEEL_PIXELS_TO_DOUBLE = 200;

/**
 * @param {HTMLElement | SVGElement} target
 * @param {{pan(dx: number, dy: number): void, zoom(factor: number, x: number, y: number): void, wheelNeedsCtrl?: boolean}} handlers
 */
export function panAndZoom(target, { pan, zoom, wheelNeedsCtrl = false }) {
  const element = /** @type {HTMLElement} */ (target);
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  let isDragging = false;

  /** @param {number} factor @param {MouseEvent} at */
  function zoomAt(factor, at) {
    const { left, top, width, height } = element.getBoundingClientRect();
    zoom(factor, at.clientX - left - width / 2, at.clientY - top - height / 2);
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, event);
    isDragging = false;
  });
  element.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before || !event.buttons || (!isDragging && distance(event, before) < DRAG_PIXELS)) return;
    isDragging = true;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) zoomAt(distance(event, other) / Math.max(1, distance(before, other)), other);
    else pan(event.clientX - before.clientX, event.clientY - before.clientY);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    element.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  element.addEventListener("click", (event) => isDragging && event.stopImmediatePropagation(), true);
  element.addEventListener("wheel", (event) => {
    if (wheelNeedsCtrl && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomAt(2 ** (-event.deltaY / WHEEL_PIXELS_TO_DOUBLE), event);
  }, { passive: false });
}

/** @param {MouseEvent} a @param {MouseEvent} b */
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
