// What the buttons and the keys do.

import { csvText } from "../shared/csv.js";
import { download } from "../shared/dom.js";

/** @import {Page, Tree} from "./types.js" */

export const TABLE_NAME = "review.csv";
const HEADER = [
  "tree", "path", "confirmed_species", "model_species", "recorded_species", "latitude", "longitude", "occurrence_id",
];

export const currentCard = () => /** @type {HTMLElement | null} */ (document.querySelector(".tree[aria-current]"));

/** @param {Page} page @param {Tree | undefined} tree */
export function showTree({ place }, tree) {
  if (!tree) return;
  place.goTo(tree);
  currentCard()?.focus({ preventScroll: true });
  currentCard()?.scrollIntoView({ block: "start" });
}

/** @param {Page} page @param {Tree} tree @param {string} name "" takes its name away. */
export function nameTree({ decisions, place }, tree, name) {
  if (name === decisions.nameOf(tree)) place.goTo(tree);
  else place.noteChange(tree);
  decisions.decide([[tree, name]]);
}

/** @param {Page} page @param {Tree} tree */
export function undoTree({ decisions, place }, tree) {
  const step = place.state.trail.lastIndexOf(tree.name);
  place.update({ current: tree.name, trail: place.state.trail.filter((_, index) => index !== step) });
  decisions.undo(tree);
}

/** Undoes this tab's latest change, and shows the tree that it was made to. @param {Page} page */
export function undoLatest(page) {
  const tree = page.place.changedLast;
  if (!tree) return;
  showTree(page, tree);
  undoTree(page, tree);
}

/** A row for each photo, and one for a tree that has none. @param {Page} page */
export function saveTable({ survey, decisions }) {
  decisions.reload();
  const rows = survey.trees.flatMap((tree) => {
    const { at } = decisions.standingOf(tree);
    const rest = [
      decisions.nameOf(tree) || tree.nonName, tree.species, tree.recorded, tree.position?.[0], tree.position?.[1], tree.occurrenceId,
      ...tree.cells, tree.takenAt, at ? new Date(at).toISOString() : "", survey.id,
    ];
    return (tree.photos.length ? tree.photos : [{ path: "" }]).map(({ path }) => [tree.name, path, ...rest]);
  });
  const header = [...HEADER, ...survey.columns, "taken_at", "confirmed_at", "survey_id"];
  decisions.noteDownload();
  download(new File([csvText([header, ...rows])], TABLE_NAME, { type: "text/csv" }));
}
