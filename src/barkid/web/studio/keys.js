// The keys of every screen, and passing the rest to the open one.

/** @param {import("./studio.js").Studio} studio */
export function listenToKeys(studio) {
  window.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    // Held on a button, Enter would press it again for each tree that comes.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (event.defaultPrevented || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
    const isInField = target.matches("input:not([type=checkbox], [type=radio]), select");
    if (isInField && event.key === "Escape") document.querySelector("main")?.focus();
    // In a field that holds text, Ctrl+Z belongs to the field.
    const isTyping = isInField && !target.matches("select") && Boolean(/** @type {HTMLInputElement} */ (target).value);
    const action = event.ctrlKey || event.metaKey ? !isTyping && historyKey(studio, event) : !isInField && screenKey(studio, event);
    if (!action) return;
    // A letter goes on to the box that has just been given the focus.
    if (action !== focusSpeciesBox) event.preventDefault();
    // A key that is held down would name trees faster than anyone can look at them.
    if (!event.repeat) action();
  });
}

/** @param {import("./studio.js").Studio} studio @param {KeyboardEvent} event */
function historyKey(studio, { key, shiftKey }) {
  const direction = { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
  return direction && (() => studio.turnBack(/** @type {"undo" | "redo"} */ (direction)));
}

/** @param {import("./studio.js").Studio} studio @param {KeyboardEvent} event */
function screenKey(studio, event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const isPressingControl = ["Enter", " "].includes(event.key) && target.matches("a, button, summary");
  if (!studio.data || isPressingControl) return null;
  if (/^(\p{L}|Dead|Process)$/u.test(event.key)) return focusSpeciesBox;
  return studio.screens[studio.screenName].onKey?.(studio, studio.data, event);
}

function focusSpeciesBox() {
  /** @type {HTMLElement | null} */ (document.querySelector(".picker input"))?.focus();
}
