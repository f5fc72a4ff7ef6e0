// Choosing a species: a shortlist, a search box, its matches, and a deliberate way to a new name.
//
//   speciesPicker({
//     key,        the tree's id, so that text typed for one tree never shows on another
//     names,      a Names, built with the names typed before so that they are offered again
//     chosen,     the confirmed species, or ""
//     typed,      the text in the box. The page keeps it: onType(text) must update it and render
//     onType,
//     onChoose,   called with a species, after onType(""), and never with "" or with `chosen`
//     shortlist,  optional: [{species, probability?, picture?, note?}], shown above the box whatever
//                 is typed. A probability of null marks a species as only a closest match. A picture
//                 is the address of a photo to compare with, or "" while that is on its way
//     offered,    optional: species to list while the box is empty, such as names.all
//     label,      optional: the words over the box
//     onDone,     optional: called after each choice, even of the name that was chosen already
//   })            describes the picker, for render.
//
// Enter takes only a whole name of one species. Up and Down move between the box and the choices.

import { h, percent } from "./dom.js";
import { fold, isNoName, matcher, tidy } from "./names.js";
import { say } from "./words.js";

/** @typedef {{species: string, probability?: number | null, picture?: string, note?: string}} Listed */

/**
 * @typedef {object} PickerOptions
 * @property {string} key
 * @property {import("./names.js").Names} names
 * @property {string} chosen
 * @property {string} typed
 * @property {(text: string) => unknown} onType
 * @property {(species: string) => unknown} onChoose
 * @property {Listed[]} [shortlist]
 * @property {string[]} [offered]
 * @property {string} [label]
 * @property {() => unknown} [onDone]
 */

const MOST_MATCHES = 30;

/** @param {PickerOptions} options */
export function speciesPicker(options) {
  const { key, names, chosen, typed, onType, shortlist = [], offered = [], label = say("picker.species") } = options;
  const text = tidy(typed);
  const listed = shortlist.map(({ species }) => species);
  const matches = text ? names.search(text) : offered.filter((species) => !listed.includes(species));
  const shown = text ? matches.slice(0, MOST_MATCHES) : matches;
  const isChosenHidden = chosen && !listed.includes(chosen) && !shown.includes(chosen);
  const box = h("input", {
    value: typed,
    placeholder: say(names.all.length ? "picker.search" : "picker.type"),
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    enterKeyHint: "done",
    oninput: (/** @type {Event} */ event) => onType(/** @type {HTMLInputElement} */ (event.currentTarget).value),
    onkeydown: (/** @type {KeyboardEvent} */ event) => takeWholeName(event, options),
  });
  return h("div", { key: `picker ${key}`, className: "picker", onkeydown: moveFocus },
    shortlist[0]?.probability === null && h("p", { className: "closest-note" }, say("picker.closest")),
    h("div", { className: "choices shortlist" },
      shortlist.map((entry) => choice(options, entry)),
      isChosenHidden && choice(options, { species: chosen })),
    h("label", {}, label, box),
    h("p", { className: "picker-hint", role: "status" }, text && hint(names, text, matches.length)),
    h("div", { className: "choices matches" }, shown.map((species) => choice(options, { species }))),
    text && !names.meanings(text).length && !isNoName(text) && newName(options, text));
}

/** @param {Event} event @param {PickerOptions} options @param {string} species */
function choose(event, { chosen, typed, onType, onChoose, onDone }, species) {
  // A render leaves a focused box alone.
  const box = /** @type {Element} */ (event.currentTarget).closest(".picker")?.querySelector("input");
  if (box) box.value = "";
  if (typed) onType("");
  if (species !== chosen) onChoose(species);
  onDone?.();
}

/** @param {KeyboardEvent} event @param {PickerOptions} options */
function takeWholeName(event, options) {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const meanings = options.names.meanings(/** @type {HTMLInputElement} */ (event.currentTarget).value);
  if (meanings.length === 1) choose(event, options, meanings[0]);
}

/** @param {PickerOptions} options @param {Listed} entry */
function choice(options, { species, probability, picture, note }) {
  const isChosen = species === options.chosen;
  const hasShare = typeof probability === "number";
  const className = hasShare ? "choice listed" : probability === null ? "choice closest" : "choice";
  const onclick = (/** @type {Event} */ event) => choose(event, options, species);
  return h("button", { key: species, type: "button", className, ariaPressed: String(isChosen), onclick },
    picture !== undefined && (picture ? h("img", { className: "example", src: picture, alt: "", draggable: false }) : h("span", { className: "example" })),
    h("span", {},
      h("span", { className: "species" }, species), " ", h("small", {}, otherNames(options, species)),
      note && h("small", { className: "example-note" }, note)),
    h("span", { className: "share" }, isChosen ? say("picker.confirmed") : hasShare && percent(probability)));
}

/** The common name, and the name that the search found if that is another. @param {PickerOptions} options @param {string} species */
function otherNames({ names, typed }, species) {
  const common = names.commonName(species);
  const found = [species, common, ...names.spellings(species)].find((name) => matcher(typed)(fold(name)));
  return [...new Set([common, found])].filter((name) => name && name !== species).join(" · ");
}

/** @param {import("./names.js").Names} names @param {string} text @param {number} matches */
function hint(names, text, matches) {
  const meanings = names.meanings(text).length;
  if (meanings === 1) return "";
  if (meanings > 1) return say("picker.ambiguous", { text, count: meanings });
  if (isNoName(text)) return say("picker.noName", { text });
  if (matches > MOST_MATCHES) return say("picker.tooMany", { shown: MOST_MATCHES, matches });
  return say(matches ? "picker.choose" : "picker.noMatch");
}

/** Two steps, and typing another letter closes it again. @param {PickerOptions} options @param {string} text */
const newName = (options, text) =>
  h("details", { key: text, className: "new-name" },
    h("summary", {}, say("picker.add")),
    h("p", {}, say("picker.addDetail")),
    h("button", { type: "button", onclick: (/** @type {Event} */ event) => choose(event, options, text) }, say("picker.addConfirm", { text })));

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  const picker = /** @type {Element} */ (event.currentTarget);
  const stops = /** @type {HTMLElement[]} */ ([...picker.querySelectorAll(".choice, input, summary, details[open] button")]);
  stops[stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step]?.focus();
  event.preventDefault();
}
