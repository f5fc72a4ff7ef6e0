// What the page calls a tree, given the model's answer and the person's.

/** @import {Tree} from "./types.js" */
/** @import {Decisions} from "./decisions.js" */

export const STATE_WORDS = {
  identified: "Identified",
  confirmed: "Confirmed",
  uncertain: "Uncertain",
  unfamiliar: "Unfamiliar",
  error: "Unreadable",
};

/** @param {Decisions} decisions @param {Tree} tree */
export const stateOf = (decisions, tree) => (decisions.nameOf(tree) ? "confirmed" : tree.status);

/** @param {Decisions} decisions @param {Tree} tree */
export const speciesOf = (decisions, tree) => decisions.nameOf(tree) || tree.species;

/** Its row among the species counts. @param {Decisions} decisions @param {Tree} tree */
export const groupOf = (decisions, tree) => speciesOf(decisions, tree) ?? `(${STATE_WORDS[tree.status].toLowerCase()})`;

/** @param {Decisions} decisions @param {Tree} tree */
export const hasConflict = (decisions, tree) => decisions.standingOf(tree).rivals.length > 0;

/** @param {Decisions} decisions @param {Tree} tree */
export const needsReview = (decisions, tree) =>
  hasConflict(decisions, tree) || (!decisions.nameOf(tree) && (tree.status !== "identified" || tree.doubts.length > 0));

/** @param {Decisions} decisions @param {string} species */
export function withCommonName(decisions, species) {
  const common = decisions.state.names.commonName(species);
  return common && common !== species ? `${species} (${common})` : species;
}

/** @param {Tree} tree */
function doubtRank(tree) {
  if (tree.confirmed) return 5;
  return tree.doubts.length ? 0 : { uncertain: 1, unfamiliar: 2, error: 3, identified: 4 }[tree.status];
}

/** A tree with closest matches comes before one with no bark. @param {Tree} tree */
const sureness = (tree) => (tree.candidates.length ? (tree.candidates[0].probability ?? 0) : 1);

/** A report of barkid suggest follows the order in which it asks for names. @param {Tree} tree */
const askRank = (tree) => tree.added.ask ?? Number.MAX_SAFE_INTEGER;

/** No decision changes this order, so a card stays where it is when it is confirmed. @param {Tree[]} trees */
export const doubtfulFirst = (trees) => [...trees].sort((a, b) => askRank(a) - askRank(b) || doubtRank(a) - doubtRank(b) || sureness(a) - sureness(b));
