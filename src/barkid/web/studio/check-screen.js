// Knowing when to stop: a random check of barkid's own answers, and the names that look wrong.

import { button, count, h } from "../shared/dom.js";
import { picker, tallyBar } from "./naming.js";
import { keyHints, link, noTreesYet, textField } from "./parts.js";
import { photoButton, photoKey, photoStage } from "./photos.js";

/** @import {Studio} from "./studio.js" */
/** @import {Tally, Tree, Vocabulary} from "./types.js" */
/** @typedef {{size: number, answered: number, words: string[]}} Check */
/**
 * @typedef {object} Data
 * @property {Tally} tally
 * @property {Check | null} check
 * @property {Tree | null} tree  The next one to check.
 * @property {{tree: Tree, looks_like: string, example: Tree | null}[]} doubts
 * @property {[string, number][]} species
 * @property {Vocabulary} vocabulary
 */

const SAMPLE_SIZES = [20, 60];

/** @type {import("./types.js").Screen<Data>} */
export const checkScreen = {
  title: "Check",
  isLive: (data) => !data.tree,
  view(studio, data) {
    if (!data.tally.trees) return noTreesYet();
    if (data.tree && data.check) return question(studio, data, data.tree, data.check);
    return [tallyBar(data.tally), h("div", { className: "checks" }, h("div", {}, sampleCard(studio, data), doubtsCard(studio, data)), speciesCard(studio, data))];
  },
  onKey(studio, { tree }, event) {
    if (!tree) return null;
    return event.key === "?" ? () => studio.hasSettled && answer(studio, tree, "") : photoKey(studio, tree, event);
  },
};

/** @param {Studio} studio @param {Tree} tree @param {string} species */
const answer = (studio, tree, species) => studio.edit("AnswerCheck", { tree, species });

/** @param {Studio} studio @param {Data} data @param {Tree} tree @param {Check} check */
const question = (studio, { vocabulary }, tree, { size, answered }) =>
  h("div", { className: "naming" },
    h("section", { key: tree.id, className: "subject" }, photoStage(studio, tree)),
    h("section", { className: "card wide" },
      h("h1", {}, `Check ${answered + 1} of ${size}: `, h("span", { id: "checked-tree" }, tree.title)),
      h("p", { className: "muted" }, "barkid's answer is hidden, so that it cannot sway yours."),
      picker(studio, vocabulary, { key: `check ${tree.id}`, label: "Which species is it?", offersAll: true, onChoose: (it) => answer(studio, tree, it) }),
      h("div", { className: "buttons" },
        button("I can't tell", () => studio.hasSettled && answer(studio, tree, "")),
        button("Give up this check", () => studio.send(`${studio.address}/check`, { size: 0 }))),
      keyHints([["a–z", "type a name"], ["?", "can't tell"], ["← →", "photos"], ["Space", "zoom"], ["Ctrl+Z", "undo"]])));

/** @param {Studio} studio @param {Data} data */
function sampleCard(studio, { tally, check }) {
  const sizes = [...new Set(SAMPLE_SIZES.map((it) => Math.min(it, tally.identified)))];
  const draw = (/** @type {number} */ size) => studio.state.sending || studio.send(`${studio.address}/check`, { size });
  const whyNone = tally.named === tally.trees ? "You have named every tree yourself, so there is nothing to check." : "barkid is not sure of any tree yet. Name more trees first.";
  return h("section", { className: "card" },
    h("h1", {}, "How good are barkid's names?"),
    check?.words.map((it) => h("p", { className: "lead" }, it)),
    tally.identified
      ? [
          h("p", { className: "muted" }, `barkid has named ${count(tally.identified, "tree")} by itself. It draws some at random, and you name them without seeing its answers. Those trees then count as named by you. A larger sample gives a narrower estimate.`),
          h("div", { className: "buttons" }, sizes.map((size, at) => button(`Check ${count(size, "tree")}`, () => draw(size), at || check ? "" : "primary"))),
        ]
      : h("p", { className: "muted" }, whyNone),
    h("p", {}, link("Name more trees", "name"), " · ", link("See the results", "results")));
}

/** @param {Studio} studio @param {Data} data */
const doubtsCard = (studio, { doubts }) =>
  h("section", { className: "card" },
    h("h2", {}, "Names that look wrong"),
    doubts.length ? doubts.map(({ tree, looks_like, example }) =>
      h("article", { key: tree.id, className: "doubt" },
        h("figure", {}, photoButton(studio, tree), h("figcaption", {}, tree.title)),
        example && h("figure", {}, photoButton(studio, example), h("figcaption", {}, `${example.title}: ${example.species}`)),
        h("div", {},
          h("p", {}, `You named ${tree.title} `, h("b", {}, tree.species), ", but it looks like ", h("b", {}, looks_like), "."),
          h("div", { className: "buttons" },
            button(`Change it to ${looks_like}`, () => studio.edit("Name", { trees: [tree], species: looks_like })),
            button(`Keep ${tree.species}`, () => studio.edit("KeepName", { tree }))))))
      : h("p", { className: "muted" }, "None. A tree is listed here if it looks like those that you gave another name."));

/** @param {Studio} studio @param {Data} data */
const speciesCard = (studio, { species }) =>
  h("section", { className: "card" },
    h("h2", {}, "Your species"),
    h("p", { className: "muted" }, species.length ? "Correct a spelling here, and every tree with that name follows." : "You have not named a tree yet."),
    species.map(([name, trees]) => h("div", { key: name, className: "species-row" },
      textField("", name, (to) => studio.edit("RenameSpecies", { species: name, to }), { ariaLabel: `Spelling of ${name}` }),
      link(count(trees, "tree"), "trees", { search: name }))));
