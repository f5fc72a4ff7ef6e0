// Reviewing by keyboard. The keys act on the current tree, and only while it can be seen.

import { currentCard, nameTree, showTree, undoLatest } from "./actions.js";
import { viewPhotos } from "./photos.js";
import { hasConflict } from "./trees.js";

/** @import {Page, Tree} from "./types.js" */

const DOUBLE_PRESS_MS = 600;

// Enter on a button or in a box can leave the focus on a card, where a second Enter would confirm.
let otherEnterAt = -Infinity;

/** @param {Page} page */
export function listenToKeys(page) {
  window.addEventListener("keydown", (event) => onKey(page, event));
  window.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Enter") otherEnterAt = -Infinity;
    else if (/** @type {Element} */ (target).matches("button, input, select")) otherEnterAt = Date.now();
  }, true);
}

/** @param {Page} page @param {KeyboardEvent} event */
function onKey(page, event) {
  const [target, tree] = [/** @type {HTMLElement} */ (event.target), page.place.current];
  if (!tree || event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
  const action = target.matches("input, select") ? inField(page, tree, event, target) : outsideFields(page, tree, event, target);
  if (!action) return;
  // A letter goes on to the box that has just been given the focus.
  if (action !== focusBox) event.preventDefault();
  action();
}

/** @param {Page} page @param {Tree} tree @param {KeyboardEvent} event @param {HTMLElement} field */
function inField(page, tree, { key, isComposing }, field) {
  if (isComposing) return null;
  if (key === "Enter" && field.id === "search") return () => showTree(page, tree);
  if (key !== "Escape" || !field.closest(".tree")) return null;
  return () => {
    currentCard()?.focus();
    page.place.type(tree, "");
  };
}

/** @param {Page} page @param {Tree} tree @param {KeyboardEvent} event @param {HTMLElement} target */
function outsideFields(page, tree, event, target) {
  const { key, repeat } = event;
  if (event.ctrlKey || event.metaKey) return key.toLowerCase() === "z" && !repeat && !event.shiftKey ? () => undoLatest(page) : null;
  if (key === "ArrowRight" || key === "ArrowLeft") return () => step(page, key === "ArrowRight" ? 1 : -1);
  if (key === "/") return () => document.getElementById("search")?.focus();
  if (key === " ") return target.matches(".tree") ? () => viewPhotos(page, tree, 0) : null;
  if (/^(\p{L}|Dead|Process)$/u.test(key)) return focusBox;

  const candidate = /^[1-9]$/.test(key) ? tree.candidates[Number(key) - 1] : undefined;
  if (!candidate && (key !== "Enter" || target.matches("a, button, summary"))) return null;
  return () => {
    // A key that is held down would confirm trees faster than anyone can look at them.
    if (repeat) return;
    if (!isInView(currentCard())) showTree(page, tree);
    else if (candidate?.probability === null) focusBox(); // A closest match is too weak for one key.
    else if (candidate) nameAndGoOn(page, tree, candidate.species);
    else accept(page, tree);
  };
}

/** Keeps a person's name, or confirms a species that the model is sure of. @param {Page} page @param {Tree} tree */
function accept(page, tree) {
  const { decisions, place } = page;
  if (place.draftOf(tree)) focusBox();
  else if (decisions.nameOf(tree) || hasConflict(decisions, tree)) step(page, 1);
  else if (!tree.species) focusBox();
  else if (Date.now() - otherEnterAt > DOUBLE_PRESS_MS) nameAndGoOn(page, tree, tree.species);
}

/** @param {Page} page @param {Tree} tree @param {string} species */
function nameAndGoOn(page, tree, species) {
  const next = page.place.listed[page.place.index + 1];
  page.place.type(tree, "");
  nameTree(page, tree, species);
  showTree(page, next ?? tree);
}

/** @param {Page} page @param {number} by */
const step = (page, by) => showTree(page, page.place.listed[page.place.index + by] ?? page.place.current);

const focusBox = () => currentCard()?.querySelector("input")?.focus();

/** Whether enough of it shows, between the two bars, to know which tree it is. @param {Element | null} card */
export function isInView(card) {
  const { top = Infinity, bottom = 0 } = card?.getBoundingClientRect() ?? {};
  return top < innerHeight * 0.75 && bottom > innerHeight * 0.25;
}
