// The bar that is always on the screen: what is not saved yet, and the way to save it.

import { button, count, h } from "../shared/dom.js";
import { saveTable, TABLE_NAME } from "./actions.js";
import { conflictButton } from "./conflicts.js";

/** @import {Page} from "./types.js" */

const KEYS = [["Enter", "confirm, next"], ["1 2 3", "choose, next"], ["A–Z", "type a name"], ["← →", "move"], ["Space", "photos"], ["Ctrl+Z", "undo"]];

/** @param {Page} page */
export function saveBar(page) {
  const { decisions } = page;
  const { unsaved } = decisions;
  return h("div", { className: "save-bar" },
    !decisions.isKeeping && storageAlert(page),
    decisions.state.download && h("div", { id: "arrived", className: "bar-row" },
      h("p", { role: "status" }, `Is ${TABLE_NAME} among your downloads? The browser does not tell this page.`),
      button("Yes, I have it", () => decisions.finishDownload(true)),
      button("No", () => decisions.finishDownload(false))),
    h("div", { className: "bar-row" },
      h("p", { className: "keys muted" }, KEYS.map(([key, meaning]) => h("span", {}, h("kbd", {}, key), ` ${meaning}`))),
      h("p", { id: "unsaved", role: "status" }, unsaved > 0 && `${count(unsaved, "change")} not yet in a saved table`),
      conflictButton(page),
      button("Save table", () => saveTable(page), "primary")));
}

/** @param {Page} page */
function storageAlert({ decisions }) {
  const spare = decisions.spare.length;
  const question = `Forget ${count(spare, "decision")} of other surveys? Only the tables that you saved will hold them.`;
  return h("div", { className: "bar-row alert" },
    h("p", { role: "alert" }, "This browser is not keeping your changes. Save the table before you close or reload the page."),
    spare > 0 && button("Make room", () => confirm(question) && decisions.makeRoom()));
}
