// Small pieces that several screens use.

import { button, h } from "../shared/dom.js";
import { addressOf } from "./studio.js";

/** @import {Child} from "../shared/dom.js" */
/** @import {Job, Tree} from "./types.js" */

/** @param {string} text @param {string} screen @param {Record<string, string>} parameters */
export const link = (text, screen, parameters = {}, className = "") => h("a", { href: addressOf(screen, parameters), className }, text);

/** @param {string} title @param {Child} text @param {Child[]} actions */
export const emptyState = (title, text, ...actions) =>
  h("section", { className: "empty" }, h("h2", {}, title), h("p", {}, text), h("div", { className: "buttons" }, actions));

export const noTreesYet = () => emptyState("No trees yet", "Add a folder of photos, and barkid will make trees of them.", link("Add photos", "add", {}, "button primary"));

/** A field that is saved on Enter, or when it loses the focus. @param {string} label @param {string} value @param {(text: string, field: HTMLInputElement) => unknown} onSave */
export const textField = (label, value, onSave, properties = {}) =>
  h("label", { className: "field" }, label,
    h("input", {
      value,
      autocomplete: "off",
      onchange: (/** @type {Event} */ { currentTarget }) => onSave(/** @type {HTMLInputElement} */ (currentTarget).value, /** @type {HTMLInputElement} */ (currentTarget)),
      ...properties,
    }));

/** @param {string} label @param {string} value @param {string[][]} choices  Pairs of a value and its words. @param {(value: string) => unknown} onChoose */
export const selectField = (label, value, choices, onChoose) =>
  h("label", { className: "field" }, label,
    h("select", { value, onchange: (/** @type {Event} */ event) => onChoose(/** @type {HTMLSelectElement} */ (event.currentTarget).value) },
      choices.map(([value, words]) => h("option", { key: value, value }, words))));

/** @param {Child} label @param {boolean} checked @param {(checked: boolean) => unknown} onTick */
export const tickBox = (label, checked, onTick, properties = {}) =>
  h("label", { className: "tick" },
    h("input", { type: "checkbox", checked, onchange: (/** @type {Event} */ event) => onTick(/** @type {HTMLInputElement} */ (event.currentTarget).checked), ...properties }),
    label);

/** @template T @param {Set<T>} set @param {T} item @param {boolean} isIn */
export const toggle = (set, item, isIn) => (isIn ? set.add(item) : set.delete(item));

/** @param {string[]} notices */
export const noticeList = (notices) => notices.length > 0 && h("ul", { className: "notices" }, notices.map((it) => h("li", {}, it)));

/** The library words its messages for the command line. @param {(string | null)[]} messages @param {string} where */
export const optionsHint = (messages, where) =>
  messages.some((it) => it?.includes(" --")) && h("p", { className: "muted" }, `Where a message names an option that starts with --, ${where}.`);

/** @param {[string, string][]} keys */
export const keyHints = (keys) => h("p", { className: "keys" }, keys.map(([key, words]) => h("span", {}, h("kbd", {}, key), ` ${words}`)));

/** @param {Job} job @param {() => unknown} onStop */
export function progressBar({ title, stage, done, total }, onStop, stopWord = "Cancel") {
  const amount = total ? ` ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
  return h("div", { className: "banner working" },
    h("b", {}, title),
    total ? h("progress", { key: "measured", max: total, value: done }) : h("progress", { key: "endless" }),
    h("span", { className: "grow" }, stage === title ? "" : stage, amount),
    button(stopWord, onStop));
}

/** Who gave a tree its name, or why it has none. @param {Tree} tree */
export function stateBadge({ state, species, candidates }) {
  const best = candidates[0]?.species;
  const [className, words] = {
    named: ["confirmed", `You: ${species}`],
    identified: ["identified", `barkid: ${best}`],
    uncertain: ["uncertain", `Perhaps ${best}`],
    unfamiliar: ["unfamiliar", "No name yet"],
    waiting: ["idle", "Not read yet"],
    "no photo": ["error", "No readable photo"],
    "left out": ["idle", "Left out"],
  }[state];
  return h("span", { className: `badge ${className}` }, words);
}

/** @param {Tree} tree */
export const treeFacts = ({ plot, diameter, taken_at, recorded_species }) =>
  [
    plot && `Plot ${plot}`,
    diameter && `${diameter} cm`,
    taken_at?.slice(0, 16).replace("T", " "),
    recorded_species && `The sheet says ${recorded_species}`,
  ].filter(Boolean).join(" · ");

/** @param {{page: number, pages: number}} data @param {(page: number) => unknown} onTurn */
export const pager = ({ page, pages }, onTurn) =>
  pages > 1 && h("nav", { className: "pager", ariaLabel: "Pages", "data-repeats": "" },
    h("button", { type: "button", disabled: page <= 1, onclick: () => onTurn(page - 1) }, "Previous"),
    `Page ${page} of ${pages}`,
    h("button", { type: "button", disabled: page >= pages, onclick: () => onTurn(page + 1) }, "Next"));
