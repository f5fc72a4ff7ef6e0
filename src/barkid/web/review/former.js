// Decisions made in reports of barkid 0.1, which kept them by occurrence id alone.

import { isNoName } from "../shared/names.js";

/** @import {Rival, Survey, Tree} from "./types.js" */

/**
 * An id made from the tree's name and one of its photos proves that a decision is about this tree.
 * Any other id may be another survey's too.
 * @param {Survey} survey @param {Tree} tree @param {Map<string, import("./shelf.js").FormerDecision>} former
 * @returns {(Rival & {token: string, wasSaved: boolean, mayAdopt: boolean})[]}
 */
export function formerDecisions(survey, tree, former) {
  if (!former.size) return [];
  const proving = tree.photos.flatMap((photo) => photo.formerTreeId ?? []);
  return [...new Set([tree.occurrenceId, ...proving])].flatMap((id) => {
    const decision = former.get(id);
    if (!decision) return [];
    const name = decision.name ?? "";
    // It has no date, so a table that has changed since, or that it was saved into, may be the newer.
    const tableMayBeNewer = (decision.replaces ?? "") !== tree.confirmed || (decision.saved && survey.table.modifiedAt > 0);
    const mayAdopt = proving.includes(id) && !tableMayBeNewer && !(name && isNoName(name));
    if (!name && !decision.replaces) return [];
    return [{ name, source: "former report", token: `${id}=${name}`, wasSaved: decision.saved, mayAdopt }];
  });
}
