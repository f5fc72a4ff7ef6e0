// One tree: its photos, what is known of it, and the way to name it.

import { button, count, h } from "../shared/dom.js";
import { speciesPicker } from "../shared/species-picker.js";
import { currentCard, nameTree, undoTree } from "./actions.js";
import { conflictBox } from "./conflicts.js";
import { photoGrid } from "./photos.js";
import { STATE_WORDS, stateOf, withCommonName } from "./trees.js";

/** @import {Page, Tree} from "./types.js" */

const MOST_OFFERED = 6;
const WITHOUT_SPECIES = {
  identified: "",
  uncertain: "The model is not sure. If you know, choose a name.",
  unfamiliar: "Another species, or unlike the photos that the model learned from.",
  error: "No photo could be read.",
};

/** @param {Page} page @param {Tree} tree @param {boolean} isCurrent */
export function treeCard(page, tree, isCurrent) {
  const state = stateOf(page.decisions, tree);
  const properties = {
    key: tree.name,
    className: `tree card ${state}`,
    tabIndex: -1,
    ariaLabel: tree.name,
    ariaCurrent: isCurrent ? "true" : undefined,
    onmount: (/** @type {HTMLElement} */ card) => card.addEventListener("focusin", (event) => enter(page, tree, event)),
  };
  return h("article", properties,
    h("header", {},
      h("h3", {}, h("span", { className: "name" }, tree.name), h("span", { className: "badge" }, STATE_WORDS[state])),
      corrections(page, tree)),
    photoGrid(page, tree),
    h("div", { className: "about" },
      h("p", { className: "headline" }, headline(page, tree)),
      tree.warnings.length > 0 && h("p", { className: "warning" }, `⚠ ${tree.warnings.join("; ")}`),
      h("p", { className: "details muted" }, details(page, tree)),
      conflictBox(page, tree),
      picker(page, tree)));
}

/** @param {Page} page @param {Tree} tree @param {FocusEvent} event */
function enter({ place }, tree, event) {
  place.goTo(tree);
  if (event.target instanceof HTMLInputElement) place.update({ searching: tree.name });
}

/** @param {Page} page @param {Tree} tree */
function headline({ decisions }, tree) {
  const name = decisions.nameOf(tree);
  if (name) return `${withCommonName(decisions, name)}, by a person`;
  if (tree.species) return withCommonName(decisions, tree.species);
  if (tree.status === "unfamiliar" && !tree.candidates.length) return "No bark found. Move closer, so that the trunk fills most of the frame.";
  return tree.genus ? `Genus ${tree.genus}; the species is uncertain.` : WITHOUT_SPECIES[tree.status];
}

/** @param {Page} page @param {Tree} tree */
function details({ survey }, tree) {
  return [
    count(tree.photos.length, "photo"),
    tree.recorded && `recorded as ${tree.recorded}`,
    tree.takenAt?.slice(0, 16).replace("T", " "),
    tree.position?.map((degrees) => degrees.toFixed(5)).join(", "),
    ...Object.entries(tree.added).map(([field, value]) => value && `${field}: ${value}`),
    ...tree.cells.map((cell, index) => cell && `${survey.columns[index]}: ${cell}`),
  ].filter(Boolean).join(" · ");
}

/** The buttons keep their places while they are of no use, so nothing moves when a tree is named. @param {Page} page @param {Tree} tree */
function corrections(page, tree) {
  const earlier = page.decisions.earlierName(tree);
  /** @param {string} text @param {boolean} isOfUse @param {() => void} action */
  const correction = (text, isOfUse, action) => {
    const onclick = () => {
      action();
      focusCard();
    };
    return button(text, onclick, isOfUse ? "" : "idle");
  };
  return h("div", { className: "buttons" },
    correction("Remove name", Boolean(page.decisions.nameOf(tree)), () => nameTree(page, tree, "")),
    correction("Undo", earlier !== undefined, () => undoTree(page, tree)));
}

const focusCard = () => currentCard()?.focus({ preventScroll: true });

/** @param {Page} page @param {Tree} tree */
function picker(page, tree) {
  const { decisions, place } = page;
  const { names } = decisions.state;
  return speciesPicker({
    key: tree.name,
    names,
    label: tree.candidates.length ? "Another species" : "Its species, if you know it",
    shortlist: tree.candidates,
    offered: place.state.searching === tree.name ? ownNames(page, tree) : [],
    chosen: decisions.nameOf(tree),
    typed: place.draftOf(tree),
    onType: (text) => place.type(tree, text),
    onChoose: (species) => nameTree(page, tree, species),
    // It stays on this tree, so a second Enter finds a name here and confirms nothing.
    onDone: () => {
      place.goTo(tree);
      focusCard();
    },
  });
}

/** The recorded species, then names that the model lacks, the one used last first. @param {Page} page @param {Tree} tree */
function ownNames({ survey, decisions }, tree) {
  const { names } = decisions.state;
  const named = survey.trees.filter((other) => decisions.nameOf(other) && names.isOwn(decisions.nameOf(other)));
  named.sort((a, b) => decisions.standingOf(b).at - decisions.standingOf(a).at);
  return [...new Set([...names.meanings(tree.recorded), ...named.map((other) => decisions.nameOf(other))])].slice(0, MOST_OFFERED);
}
