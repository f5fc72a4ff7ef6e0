// Names that compete for a tree: on its card, and all together at the top of the page.

import { button, count, h } from "../shared/dom.js";
import { isNoName } from "../shared/names.js";
import { nameTree, showTree } from "./actions.js";
import { NO_FILTERS } from "./place.js";
import { hasConflict } from "./trees.js";

/** @import {Page, Rival, Tree} from "./types.js" */

/** @type {Record<Rival["source"], (name: string) => string>} */
const EXPLANATIONS = {
  table: (name) => `The table has ${name}. Your choice in this browser is newer.`,
  browser: (name) => `You chose ${name} in this browser. The table is newer, and says otherwise.`,
  "other survey": (name) => `You chose ${name} in a report of another folder or table, which has some of the same photos.`,
  "other photos": (name) => `You chose ${name} when this tree had other photos or another number. It may have been another tree.`,
  "former report": (name) => `You chose ${name} for a tree with this id, in a report from an older barkid. It may have been another survey.`,
};

/** @param {Rival} rival */
const isUsable = ({ name }) => !name || !isNoName(name);

/** @param {Page} page @param {Tree} tree */
export function conflictBox(page, tree) {
  const { decisions } = page;
  const [{ rivals }, name] = [decisions.standingOf(tree), decisions.nameOf(tree)];
  return rivals.length > 0 && h("div", { className: "conflict" },
    rivals.map((rival) => h("p", {}, EXPLANATIONS[rival.source](rival.name ? `“${rival.name}”` : "no name"))),
    h("div", { className: "buttons" },
      rivals.filter(isUsable).map((rival) => button(rival.name ? `Use “${rival.name}”` : "Use no name", () => nameTree(page, tree, rival.name))),
      button(name ? `Keep “${name}”` : "Keep it without a name", () => nameTree(page, tree, name))));
}

/** @param {Page} page */
function showConflicts(page) {
  page.place.filter({ ...NO_FILTERS, show: "conflict" });
  showTree(page, page.place.current);
}

/** For the save bar, as a report may open far below its notice. @param {Page} page */
export function conflictButton(page) {
  const conflicts = page.survey.trees.filter((tree) => hasConflict(page.decisions, tree)).length;
  return conflicts > 0 && button(count(conflicts, "conflict"), () => showConflicts(page), "attention");
}

/** @param {Page} page */
export function conflictNotice(page) {
  const { survey, decisions } = page;
  const trees = survey.trees.filter((tree) => hasConflict(decisions, tree));
  if (!trees.length) return null;
  // Many at once may fill blanks, but never replace a name or choose between rivals.
  const fillable = trees.flatMap((tree) => {
    const [rival, ...others] = decisions.standingOf(tree).rivals;
    return !decisions.nameOf(tree) && rival.name && isUsable(rival) && !others.length ? [/** @type {[Tree, string]} */ ([tree, rival.name])] : [];
  });
  /** @param {string} question @param {[Tree, string][]} choices */
  const decideAll = (question, choices) => confirm(question) && decisions.decide(choices);
  return h("div", { id: "conflicts", className: "conflict" },
    h("p", {}, h("b", {}, `${count(trees.length, "tree has", "trees have")} a conflict.`), " An earlier choice or the table gives another name than the one shown."),
    h("div", { className: "buttons" },
      button("Show them", () => showConflicts(page)),
      fillable.length > 1 && button(`Use the earlier names for ${count(fillable.length, "unnamed tree")}`, () =>
        decideAll(`Confirm ${count(fillable.length, "tree")} with their earlier names? Do this only if they were given to these same trees.`, fillable)),
      trees.length > 1 && button("Keep all as shown", () =>
        decideAll(`Keep ${count(trees.length, "tree")} as shown, and stop offering their other names?`, trees.map((tree) => [tree, decisions.nameOf(tree)])))));
}

/** @param {Page} page */
export function orphanNotice({ decisions: { orphans } }) {
  return orphans.length > 0 && h("details", { id: "orphans", className: "muted" },
    h("summary", {}, `${count(orphans.length, "tree that you named is", "trees that you named are")} not in this report`),
    orphans.map(({ tree, name }) => h("p", {}, `${tree}: ${name}`)));
}
