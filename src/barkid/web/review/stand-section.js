// The report's stand tables. barkid worked them out, so they can't follow the names given here, and must say so.

import { count, h } from "../shared/dom.js";
import { StandView } from "../shared/stand.js";
import { mount } from "../shared/store.js";
import { showTree } from "./actions.js";

/** @import {Page} from "./types.js" */

/** Each part has its own root, so that naming a tree does not draw the species map again. @param {Page} page */
export function mountStandSection(page) {
  const root = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const view = new StandView();
  const onPick = (/** @type {string} */ name) => showTree(page, page.decisions.matcher.byName.get(name));
  mount(root("stand-age"), () => ageNotice(page), page.decisions);
  mount(root("stand-tables"), () => view.render(page.survey.stands, { onPick }), view);
}

/** @param {Page} page */
function ageNotice({ survey, decisions }) {
  const changed = survey.trees.filter((tree) => decisions.differsFromTable(tree)).length;
  if (!changed) return h("p", { className: "muted" }, "They count the names as they stood when this report was written.");
  return h("p", { className: "conflict" },
    h("b", {}, "These tables and figures are out of date. "),
    `They leave out the changes to ${count(changed, "tree")} since this report was written. `,
    "To renew them, save the table and run the command for the stand tables, at the foot of the report.");
}
