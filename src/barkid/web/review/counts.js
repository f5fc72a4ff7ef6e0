// How many trees there are of each species. Each row is also a filter.

import { h } from "../shared/dom.js";
import { groupOf, speciesOf, withCommonName } from "./trees.js";

/** @param {import("./types.js").Page} page */
export function counts({ survey, decisions, place }) {
  /** @type {Map<string, {state: string, trees: number}>} */
  const groups = new Map();
  for (const tree of survey.trees) {
    const name = groupOf(decisions, tree);
    const group = groups.get(name) ?? { state: speciesOf(decisions, tree) ? "identified" : tree.status, trees: 0 };
    group.trees++;
    groups.set(name, group);
  }
  const isUnnamed = (/** @type {{state: string}} */ group) => Number(group.state !== "identified");
  const rows = [...groups].sort(([, a], [, b]) => isUnnamed(a) - isUnnamed(b) || b.trees - a.trees);
  const most = Math.max(...rows.map(([, group]) => group.trees));
  return h("section", { className: "card" },
    h("h2", {}, "Species"),
    h("div", { id: "counts" }, rows.map(([name, { state, trees }]) => {
      const isChosen = place.state.group === name;
      const onclick = () => place.filter({ group: isChosen ? "" : name });
      return h("button", { key: name, className: state, ariaPressed: String(isChosen), style: { "--share": `${(100 * trees) / most}%` }, onclick },
        h("span", {}, withCommonName(decisions, name)), h("b", {}, trees.toLocaleString("en")));
    })));
}
