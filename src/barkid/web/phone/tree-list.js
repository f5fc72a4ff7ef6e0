// Every tree, with a search and a filter.

import { button, h } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { hasEarlierAnswer } from "./answers.js";
import { EVERY_TREE, filterName, listPlace } from "./list-place.js";
import { small, withText } from "./parts.js";
import { hasWrongDiameter, isEmpty, isExportable, isExported, lacksPosition } from "./record.js";
import { addressOf } from "./route.js";
import { survey } from "./survey.js";

export function treeList() {
  const { trees } = survey;
  const { search, filter } = listPlace.state;
  const shown = listPlace.shown(trees);
  const filters = new Map(listPlace.filtersFor(trees).map((it) => [filterName(it), it]));
  return h("section", {},
    h("div", { className: "row finder" },
      h("input", {
        type: "search", value: search, ariaLabel: say("list.searchLabel"), placeholder: say("list.search"), autocomplete: "off",
        oninput: withText((text) => listPlace.update({ search: text })),
      }),
      h("select", { value: filterName(filter), ariaLabel: say("list.showOnly"), onchange: withText((name) => listPlace.update({ filter: filters.get(name) })) },
        [...filters.keys()].map((name) => h("option", { key: name, value: name }, name)))),
    shown.length < trees.length && h("div", { className: "row" },
      h("p", { role: "status" }, say("list.shown", { shown: shown.length, count: trees.length })),
      button(say("list.showAll"), () => listPlace.showOnly(EVERY_TREE))),
    h("div", { className: "tree-list" }, shown.map(entry)));
}

/** @param {Tree} tree */
function entry(tree) {
  const facts = [
    tree.plot && say("list.plot", { plot: tree.plot }),
    tree.tag && say("list.tag", { tag: tree.tag }),
    say("list.photos", { count: tree.photos.length }),
    isExported(tree) && say("list.exported"),
  ];
  const faults = [
    lacksPosition(tree) && say("list.noPosition"),
    hasWrongDiameter(tree) && say("list.wrongDiameter"),
    !isExportable(tree) && say("list.leftOut"),
  ];
  return h("a", { key: tree.id, href: addressOf(tree.id), className: "button" },
    `${tree.number}. ${nameOf(tree)}`,
    small(facts.filter(Boolean).join(", "), faults.map((fault) => fault && [", ", h("b", { className: "fault" }, fault)])));
}

/** @param {Tree} tree */
function nameOf(tree) {
  if (tree.confirmed.trim()) return tree.confirmed;
  if (tree.typed.trim()) return say("list.notConfirmed", { name: `“${tree.typed.trim()}”` });
  if (tree.answer?.species) return say(hasEarlierAnswer(tree) ? "list.earlierGuess" : "list.notConfirmed", { name: tree.answer.species });
  return say(isEmpty(tree) ? "list.empty" : "list.noName");
}
