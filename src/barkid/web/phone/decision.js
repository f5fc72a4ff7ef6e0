// The status rule, as barkid.model.decision has it. tests/reference_answers.json holds both to it.

const BAD_EXPOSURE = ["too dark", "too bright"];

/** @param {ArrayLike<number>} values */
export const argmax = (values) => Array.from(values).indexOf(Math.max(...Array.from(values)));

/** @param {ArrayLike<number>} byLabel @param {number[]} speciesOfLabel */
export function bySpecies(byLabel, speciesOfLabel) {
  const merged = /** @type {number[]} */ ([]);
  speciesOfLabel.forEach((species, label) => (merged[species] = (merged[species] ?? 0) + byLabel[label]));
  return merged;
}

/**
 * Whether a photo with these warnings may be identified.
 * @param {string[]} warnings @param {Pick<Model, "needs_colour">} model
 */
export const isUsable = (warnings, { needs_colour = true }) =>
  !warnings.some((warning) => BAD_EXPOSURE.includes(warning) || (needs_colour && warning === "colour is missing"));

/** The same rule as for a photo, with a tree's numbers. @param {Thresholds} thresholds @returns {Thresholds} */
export const forTrees = (thresholds) => ({ ...thresholds, photo: thresholds.tree, photo_angle: thresholds.tree_angle });

/** @param {Scores} scores @param {number[]} speciesOfLabel @param {Thresholds} thresholds @param {boolean} usable @returns {Vote} */
export function voteOf({ probabilities, familiarity }, speciesOfLabel, { gates, photo, photo_angle }, usable) {
  if (!Object.values(gates).every((cut, gate) => familiarity[gate] >= cut)) return { status: "unfamiliar", probabilities };
  const confidence = Math.max(...bySpecies(probabilities, speciesOfLabel));
  const isSure = photo !== null && confidence >= photo && familiarity[0] >= (photo_angle ?? -Infinity);
  return { status: isSure && usable ? "identified" : "uncertain", probabilities };
}

/**
 * The mean decides. But a mean can hide a photo of another tree, so a photo that is identified as
 * something else leaves the tree uncertain.
 * @param {Vote[]} votes Of the photos with bark.
 * @param {Vote} together Of their mean features.
 * @param {number[]} speciesOfLabel
 * @returns {{status: Status, probabilities: number[], disagreement: boolean}} By species.
 */
export function treeVerdict(votes, together, speciesOfLabel) {
  const familiar = votes.filter((vote) => vote.status !== "unfamiliar");
  const byPhoto = familiar.map((vote) => bySpecies(vote.probabilities, speciesOfLabel));
  const favourites = byPhoto.map(argmax);
  const named = [...new Set(favourites.filter((_, photo) => familiar[photo].status === "identified"))];
  const probabilities = bySpecies(together.probabilities, speciesOfLabel);
  const isFamiliar = together.status !== "unfamiliar";
  if (named.length > 1 || (isFamiliar && named.some((species) => species !== argmax(probabilities)))) {
    const mean = probabilities.map((_, at) => byPhoto.reduce((sum, it) => sum + it[at], 0) / byPhoto.length);
    return { status: "uncertain", probabilities: mean, disagreement: true };
  }
  return { status: together.status, probabilities, disagreement: isFamiliar && new Set(favourites).size > 1 };
}
