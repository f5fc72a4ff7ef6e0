// One stand table, with its notes. barkid works out every figure: this only shows them.

import { h } from "./dom.js";

/** @import {Column, Row, Table} from "./stand-types.js" */

const NOT_KNOWN = "–";

/** @param {Table} table @param {string} whoseNames */
export function standTable({ name, title, columns, rows, total, notes }, whoseNames) {
  const shown = columns.filter(({ key, is_detail }) => !is_detail && [total, ...rows].some((row) => row[key] !== null));
  const cells = shown.map(cellMaker);
  const line = (/** @type {Row} */ row) => h("tr", {}, cells.map((cell) => cell(row)));
  return h("section", { className: "card stand-table", "data-table": name },
    h("h2", {}, title),
    h("div", { className: "scroller", tabIndex: 0, role: "region", ariaLabel: title },
      h("table", {},
        h("thead", {}, h("tr", {}, shown.map((column) => h("th", { scope: "col" }, column.title)))),
        h("tbody", {}, rows.map(line)),
        h("tfoot", {}, line(total)))),
    [whoseNames, ...notes].map((note) => h("p", { className: "note muted" }, note)));
}

/** @param {Column} column @returns {(row: Row) => import("./dom.js").Child} */
function cellMaker({ key, decimals }) {
  if (decimals === null) return (row) => h("th", { scope: "row" }, String(row[key]));
  const numbers = new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  return (row) => {
    const [value, error] = [row[key], row[`${key}_se`]];
    return h("td", {},
      typeof value === "number" ? numbers.format(value) : NOT_KNOWN,
      typeof error === "number" && [" ", h("span", { className: "margin muted" }, `± ${numbers.format(error)}`)]);
  };
}
