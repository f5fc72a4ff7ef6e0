// Laying a sheet that has no photo numbers beside the trees, in order, and mending the order by eye.

import { button, count, h } from "../shared/dom.js";
import { emptyState, link, pager, selectField, toggle } from "./parts.js";
import { photoButton } from "./photos.js";

/** @import {Studio} from "./studio.js" */
/** @import {Tree} from "./types.js" */
/** @typedef {{task: number | null, survey: string, surveys: string[], trees: Tree[], had_no_row: number[], rows: import("./types.js").SheetRow[]}} Data */
/** @typedef {{treesWithNoRow: Set<number>, rowsWithNoTree: Set<number>, page: number}} Gaps */
/** @typedef {{tree?: Tree, row?: number}} Pair */

const PAGE_SIZE = 50;

/** @type {import("./types.js").Screen<Data>} */
export const alignScreen = {
  title: "Line up the sheet",
  view(studio, data) {
    if (!data.task) return emptyState("No sheet is waiting", "Choose a field sheet that has no photo numbers, and it is laid beside the trees here.", link("Add a sheet", "add", {}, "button primary"));
    const gaps = studio.kept(`gaps ${data.task} ${data.survey}`, () => /** @type {Gaps} */ ({ treesWithNoRow: new Set(data.had_no_row), rowsWithNoTree: new Set(), page: 1 }));
    const pairs = laidSideBySide(data, gaps);
    const pages = Math.ceil(pairs.length / PAGE_SIZE);
    gaps.page = Math.min(gaps.page, pages);
    const onTurn = (/** @type {number} */ page) => {
      gaps.page = page;
      studio.update();
      scrollTo(0, 0);
    };
    const body = () => ({ task: data.task, survey: data.survey, trees: pairs.filter((it) => it.row !== undefined).map(({ tree }) => (tree ? { id: tree.id, version: tree.version } : null)) });
    return [
      h("h1", {}, "Line up the sheet with the trees"),
      h("p", { className: "muted" }, "Go down the list. Where the two part, say which one has no partner, and all below it moves up or down by one. To split or merge trees, go to Trees, and then come back."),
      h("div", { className: "toolbar" },
        data.surveys.length > 1 && selectField("Survey", data.survey, data.surveys.map((it) => [it, it]), (survey) => studio.go("align", { survey })),
        summary(pairs, gaps),
        button("Take these pairs", () => studio.state.sending || studio.send(`${studio.address}/align`, body, () => studio.go("trees")), "primary")),
      h("table", { className: "card pairs" },
        h("thead", {}, h("tr", {}, ["Photos", "", "Tag", "Plot", "Diameter (cm)", "Species", ""].map((it) => h("th", {}, it)))),
        h("tbody", {}, pairs.slice((gaps.page - 1) * PAGE_SIZE, gaps.page * PAGE_SIZE).map((pair) => pairRow(studio, data, gaps, pair)))),
      pager({ page: gaps.page, pages }, onTurn),
    ];
  },
};

/** @param {Data} data @param {Gaps} gaps */
function laidSideBySide({ trees, rows }, { treesWithNoRow, rowsWithNoTree }) {
  /** @type {Pair[]} */
  const pairs = [];
  for (let [at, row] = [0, 0]; at < trees.length || row < rows.length;) {
    if (at < trees.length && (treesWithNoRow.has(trees[at].id) || row === rows.length)) pairs.push({ tree: trees[at++] });
    else if (rowsWithNoTree.has(row) || at === trees.length) pairs.push({ row: row++ });
    else pairs.push({ tree: trees[at++], row: row++ });
  }
  return pairs;
}

/** @param {Pair[]} pairs @param {Gaps} gaps */
function summary(pairs, { treesWithNoRow, rowsWithNoTree }) {
  const [trees, rows] = [pairs.filter((it) => it.row === undefined), pairs.filter((it) => !it.tree)];
  const isUneven = trees.some((it) => !treesWithNoRow.has(it.tree?.id ?? 0)) || rows.some((it) => !rowsWithNoTree.has(it.row ?? 0));
  return h("p", { className: isUneven ? "warning grow" : "grow", role: "status" },
    `${count(pairs.length - trees.length - rows.length, "pair")}, ${count(trees.length, "tree")} with no row, and ${count(rows.length, "row")} with no photos.`,
    isUneven && " The two lists do not end together, so they may be out of step.");
}

/** @param {Studio} studio @param {Data} data @param {Gaps} gaps @param {Pair} pair */
function pairRow(studio, { rows }, { treesWithNoRow, rowsWithNoTree }, { tree, row }) {
  /** @param {string} text @param {Set<number>} set @param {number} item */
  const gapButton = (text, set, item) => button(text, () => {
    toggle(set, item, !set.has(item));
    studio.update();
  });
  const cells = row === undefined ? undefined : rows[row];
  return h("tr", { key: tree ? `tree ${tree.id}` : `row ${row}`, className: tree && cells ? "" : "unpaired" },
    h("td", {}, tree ? h("div", { className: "strip" }, tree.photos.slice(0, 4).map((it) => photoButton(studio, tree, it))) : "No photos"),
    h("td", {}, tree && [h("b", {}, tree.title), h("small", {}, tree.taken_at?.slice(11, 19)), h("small", {}, tree.species || tree.candidates[0]?.probability && `Perhaps ${tree.candidates[0].species}` || "")]),
    [cells ? cells.tag : "No row", cells?.plot, cells?.diameter, cells?.species].map((it) => h("td", {}, it)),
    h("td", {}, h("div", { className: "buttons" },
      tree && (cells || treesWithNoRow.has(tree.id)) && gapButton(cells ? "This tree has no row" : "It has a row", treesWithNoRow, tree.id),
      row !== undefined && (tree || rowsWithNoTree.has(row)) && gapButton(tree ? "This row has no photos" : "It has photos", rowsWithNoTree, row))));
}
