// The species picker, as the studio's screens use it.

import { count, h } from "../shared/dom.js";
import { Names } from "../shared/names.js";
import { speciesPicker } from "../shared/species-picker.js";

/** @import {Studio} from "./studio.js" */
/** @import {Candidate, Tally, Vocabulary} from "./types.js" */

/** @type {WeakMap<Vocabulary, Names>} */
const built = new WeakMap();

/**
 * @param {Studio} studio @param {Vocabulary} vocabulary
 * @param {{key: string, label: string, chosen?: string, shortlist?: Candidate[], offersAll?: boolean, onChoose(species: string): unknown}} options
 */
export function picker(studio, vocabulary, { key, chosen = "", offersAll = false, onChoose, ...options }) {
  const names = built.get(vocabulary) ?? new Names(vocabulary.labels, ["en"], vocabulary.own);
  built.set(vocabulary, names);
  const draft = draftFor(studio, key);
  const wasTyped = Boolean(draft.text);
  return speciesPicker({
    ...options,
    key: String(draft.box),
    names,
    chosen,
    offered: offersAll ? names.all : [],
    typed: draft.text,
    onType(text) {
      draft.isForNext = studio.isBusy && (draft.isForNext || !draft.text);
      draft.text = text;
      studio.update();
    },
    // Typing a name shows that the person has looked, however quickly, once the tree is there.
    onChoose: (species) => (wasTyped ? !studio.isBusy : studio.hasSettled) && onChoose(species),
    onDone: () => document.querySelector("main")?.focus(),
  });
}

/**
 * The text in the box. Another tree gets a new, empty box, unless the typing began while that tree
 * was on its way: "Red oak" must not arrive as "oak".
 * @param {Studio} studio @param {string} key
 */
function draftFor(studio, key) {
  const draft = studio.kept("draft", () => ({ key, text: "", isForNext: false, box: 0 }));
  if (draft.key !== key) {
    if (!draft.isForNext) Object.assign(draft, { text: "", box: draft.box + 1 });
    Object.assign(draft, { key, isForNext: false });
  }
  return draft;
}

/** How far the naming has come. @param {Tally} tally */
export function tallyBar({ trees, named, identified }) {
  const parts = /** @type {[string, number, string][]} */ ([
    ["confirmed", named, "named by you"],
    ["identified", identified, "named by barkid"],
    ["idle", trees - named - identified, "with no name yet"],
  ]);
  return h("div", { className: "tally" },
    h("div", { className: "tally-bar" }, parts.map(([className, number]) => h("span", { className, style: { flex: String(number) } }))),
    h("p", { id: "tally" }, h("b", {}, count(trees, "tree")), parts.map(([className, number, words]) =>
      h("span", { className: `dot ${className}` }, `${number.toLocaleString("en")} ${words}`))));
}
