// Every tree, with a search and a filter.

import { button, count, h } from "../shared/dom.js";
import { hasEarlierAnswer } from "./answers.js";
import { listPlace } from "./list-place.js";
import { small, withText } from "./parts.js";
import { hasWrongDiameter, isEmpty, isExportable, isExported, lacksPosition } from "./record.js";
import { addressOf } from "./route.js";
import { survey } from "./survey.js";

export function treeList() {
  const { trees } = survey;
  const { search, filter } = listPlace.state;
  const shown = listPlace.shown(trees);
  return h("section", {},
    h("div", { className: "row finder" },
      h("input", {
        type: "search", value: search, ariaLabel: "Search the trees", placeholder: "Search", autocomplete: "off",
        oninput: withText((text) => listPlace.update({ search: text })),
      }),
      h("select", { value: filter, ariaLabel: "Show only", onchange: withText((text) => listPlace.update({ filter: text })) },
        listPlace.filtersFor(trees).map((name) => h("option", { key: name, value: name }, name)))),
    shown.length < trees.length && h("div", { className: "row" },
      h("p", { role: "status" }, `${shown.length.toLocaleString("en")} of ${count(trees.length, "tree")}`),
      button("Show all", () => listPlace.showOnly("All"))),
    h("div", { className: "tree-list" }, shown.map(entry)));
}

/** @param {Tree} tree */
function entry(tree) {
  const facts = [tree.plot && `plot ${tree.plot}`, tree.tag && `tag ${tree.tag}`, count(tree.photos.length, "photo"), isExported(tree) && "exported"];
  const faults = [lacksPosition(tree) && "no position", hasWrongDiameter(tree) && "wrong diameter", !isExportable(tree) && "left out of exports"];
  return h("a", { key: tree.id, href: addressOf(tree.id), className: "button" },
    `${tree.number}. ${nameOf(tree)}`,
    small(facts.filter(Boolean).join(", "), faults.map((fault) => fault && [", ", h("b", { className: "fault" }, fault)])));
}

/** @param {Tree} tree */
function nameOf(tree) {
  if (tree.confirmed.trim()) return tree.confirmed;
  if (tree.typed.trim()) return `“${tree.typed.trim()}” (not confirmed)`;
  if (tree.answer?.species) return `${tree.answer.species} (${hasEarlierAnswer(tree) ? "an earlier model's guess" : "not confirmed"})`;
  return isEmpty(tree) ? "Nothing recorded" : "No name yet";
}
