// One answer for a tree from its photos' mean features, as barkid's Model.judge_together gives it.

import { argmax, forTrees, isUsable, treeVerdict, voteOf } from "./decision.js";
import { classify } from "./engine.js";
import { isEmptyModel } from "./setup.js";

/** @typedef {Look & Vote & {embedding: Embedding}} ReadLook */

/**
 * A repeated photo counts once. Photos with no bark, or too poor to be identified, count only if
 * there are no others.
 * @param {Look[]} looks @param {Model} model
 */
function sift(looks, model) {
  const read = /** @type {ReadLook[]} */ (looks.filter((look) => look.embedding));
  const distinct = [...new Map(read.map((look) => [look.embedding.features.join(), look])).values()];
  const withBark = distinct.filter((look) => look.bark);
  const usable = withBark.filter((look) => isUsable(look.warnings, model));
  return { read, withBark, usable, best: [usable, withBark].find((some) => some.length) ?? distinct.slice(0, 1) };
}

/**
 * If most photos are familiar, the rest are left out, so that one photo of a leaf or a tag does not
 * drag the mean away. To an empty model every tree is unfamiliar. It throws only Unavailable.
 * @param {Look[]} looks @param {Setup} setup @param {Model} model
 * @returns {Promise<Verdict | null>} Null if no photo was read.
 */
export async function judgeTogether(looks, setup, model) {
  const { read, withBark, usable, best } = sift(looks, model);
  if (!read.length) return null;
  const basis = { hasBark: withBark.length > 0, photosRead: read.length };
  if (isEmptyModel(model)) return { status: "unfamiliar", probabilities: [], disagreement: false, best: "", ...basis };
  const familiar = best.filter((look) => look.status !== "unfamiliar");
  const chosen = 2 * familiar.length > best.length ? familiar : best;
  const together = chosen.length === 1
    ? chosen[0]
    : voteOf(await classify(meanOf(chosen), setup, model), model.species_of_label, forTrees(model.thresholds), usable.length > 0);
  const verdict = treeVerdict(withBark, together, model.species_of_label);
  return { ...verdict, best: model.species[argmax(verdict.probabilities)], ...basis };
}

/**
 * What a tree is learned and compared by, and the photo that shows most of its bark.
 * @param {Look[]} looks @param {Model} model @returns Null if no photo has bark.
 */
export function barkFeatures(looks, model) {
  const { withBark, best } = sift(looks, model);
  if (!withBark.length) return null;
  const closest = best.reduce((one, other) => (barkShare(other) > barkShare(one) ? other : one));
  return { features: Float32Array.from(meanOf(best).features), thumbnail: closest.thumbnail ?? "" };
}

/** Of the photo's area. @param {Look} look */
export function barkShare({ bark }) {
  const [left, top, right, bottom] = bark ?? [0, 0, 0, 0];
  return (right - left) * (bottom - top);
}

/** @param {ReadLook[]} looks @returns {Embedding} */
const meanOf = (looks) =>
  Object.fromEntries(Object.entries(looks[0].embedding).map(([name, values]) =>
    [name, values.map((_, at) => looks.reduce((sum, look) => sum + look.embedding[name][at], 0) / looks.length)]));
