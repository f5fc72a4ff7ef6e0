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

/**
 * @param {number} confidence @param {ArrayLike<number>} familiarity
 * @param {Thresholds} thresholds @param {boolean} usable @returns {Status}
 */
export function photoStatus(confidence, familiarity, thresholds, usable) {
  if (!Object.values(thresholds.gates).every((cut, gate) => familiarity[gate] >= cut)) return "unfamiliar";
  const isSure = thresholds.photo !== null && confidence >= thresholds.photo;
  return isSure && usable ? "identified" : "uncertain";
}

/**
 * @param {Vote[]} votes Of the readable photos.
 * @param {number[]} speciesOfLabel @param {number | null} cut
 * @returns {{status: Status, probabilities: number[], disagreement: boolean}} By species.
 */
export function treeVerdict(votes, speciesOfLabel, cut) {
  const familiar = votes.filter((vote) => vote.status !== "unfamiliar");
  const isStranger = familiar.length * 2 < votes.length;
  const byPhoto = (isStranger ? votes : familiar).map((it) => bySpecies(it.probabilities, speciesOfLabel));
  const probabilities = byPhoto[0].map((_, at) => byPhoto.reduce((sum, it) => sum + it[at], 0) / byPhoto.length);
  if (isStranger) return { status: "unfamiliar", probabilities, disagreement: false };
  const favourites = byPhoto.map(argmax);
  const named = new Set(favourites.filter((_, photo) => familiar[photo].status === "identified"));
  const best = argmax(probabilities);
  const isSure = named.size === 1 && named.has(best) && cut !== null && probabilities[best] >= cut;
  return { status: isSure ? "identified" : "uncertain", probabilities, disagreement: new Set(favourites).size > 1 };
}
