// A double tap or double click counts once. The first tap may have put another control under the
// finger, such as Undo where Confirm was, and the second must not press that one.
//
//   countDoubleTapsOnce()  turns this on for the whole page; store.js's mount calls it.
//
// Controls that are meant to be tapped quickly, such as zoom, go inside an element with data-repeats.

const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PIXELS = 24;

/** @type {PointerEvent | undefined} */
let lastTouch;
let isSecondTouch = false;
let lastClickMayRepeat = false;

/** Browsers count a mouse's clicks in `detail`, but not all count a finger's. @param {PointerEvent} event */
function noteTouch(event) {
  const touch = event.pointerType === "mouse" ? undefined : event;
  isSecondTouch = Boolean(
    touch && lastTouch &&
    touch.timeStamp - lastTouch.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(touch.clientX - lastTouch.clientX, touch.clientY - lastTouch.clientY) < DOUBLE_TAP_PIXELS,
  );
  lastTouch = touch;
}

/** @param {MouseEvent} event */
function dropSecondClick(event) {
  const isByPointer = event.detail > 0;
  if (!isByPointer) return;
  const mayRepeat = event.target instanceof Element && Boolean(event.target.closest("[data-repeats]"));
  if ((event.detail > 1 || isSecondTouch) && !(mayRepeat && lastClickMayRepeat)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else lastClickMayRepeat = mayRepeat;
}

/** Or Enter would press the control that the second tap happened to land on. @param {MouseEvent} event */
function keepFocus(event) {
  const isOnControl = event.target instanceof Element && event.target.closest("a, button, summary");
  if (isOnControl && (event.detail > 1 || isSecondTouch)) event.preventDefault();
}

/** Taps with typing or a chosen file between them are two taps, however quick. @param {Event} event */
function forgetTouch({ target }) {
  const isCausedByTap = target instanceof Element && target.matches("[type=checkbox], [type=radio]");
  if (!isCausedByTap) lastTouch = undefined;
}

export function countDoubleTapsOnce() {
  addEventListener("pointerdown", noteTouch, true);
  addEventListener("click", dropSecondClick, true);
  addEventListener("mousedown", keepFocus, true);
  // Not "change": a text field fires that when the first tap takes the focus from it.
  for (const type of ["input", "keydown"]) addEventListener(type, forgetTouch, true);
}
