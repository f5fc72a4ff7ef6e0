// Which stored decision belongs to which tree.
//
// A decision is a tree's own only within one survey, and only where photos show that it is the same
// tree: names and occurrence ids recur, and a folder can be filled with another day's work. With
// weaker evidence than that, the decision is offered to the person as a rival.

/** @import {Decision, Rival, Survey, Tree} from "./types.js" */

const WITNESSES = 3;

/** @param {Tree} tree */
export const photoIds = (tree) => tree.photos.flatMap((photo) => photo.id ?? []);

/** @template K, V @param {Map<K, V[]>} lists @param {K} key @param {V} value */
export function append(lists, key, value) {
  if (!lists.has(key)) lists.set(key, []);
  lists.get(key)?.push(value);
}

export class Matcher {
  /** @type {Map<string, Tree[]>} */
  treesOfPhoto = new Map();

  /** @param {Survey} survey */
  constructor(survey) {
    this.surveyId = survey.id;
    this.byName = new Map(survey.trees.map((tree) => [tree.name, tree]));
    for (const tree of survey.trees) for (const id of new Set(photoIds(tree))) append(this.treesOfPhoto, id, tree);
    // The ids are hashes, so the lowest are a random sample that other reports of the survey draw too.
    this.witnesses = [...this.treesOfPhoto.keys()].sort().slice(0, WITNESSES);
  }

  /** The same in every tab, and never that of another tree's decision. @param {Tree} tree */
  newKey(tree) {
    return `${this.surveyId}:${photoIds(tree)[0] ?? this.witnesses[0] ?? ""}:${tree.name}`;
  }

  /**
   * @param {Map<string, Decision>} decisions
   * @returns {{keys: Map<Tree, string>, rivals: Map<Tree, Rival[]>, orphans: Decision[]}}
   *   `orphans` are this survey's names for trees that the report lacks.
   */
  match(decisions) {
    const [keys, rivals, orphans] = [new Map(), new Map(), /** @type {Decision[]} */ ([])];
    const newestFirst = [...decisions].sort(([, a], [, b]) => b.at - a.at);
    for (const [key, decision] of newestFirst) {
      const isOurs = decision.survey === this.surveyId;
      const { trees, isProven } = this.#treesFor(decision, isOurs);
      if (isOurs && isProven && !keys.has(trees[0])) keys.set(trees[0], key);
      else if (decision.name) {
        const rival = { name: decision.name, source: isOurs ? "other photos" : "other survey", token: `${key}=${decision.name}` };
        for (const tree of trees) append(rivals, tree, rival);
        if (isOurs && !trees.length && this.#isWitnessed(decision)) orphans.push(decision);
      }
    }
    return { keys, rivals, orphans };
  }

  /** @param {Decision} decision @param {boolean} isOurs @returns {{trees: Tree[], isProven: boolean}} */
  #treesFor(decision, isOurs) {
    const namesake = this.byName.get(decision.tree);
    const isShown = (/** @type {string} */ id) => decision.photos.includes(id);
    if (namesake && photoIds(namesake).some(isShown)) return { trees: [namesake], isProven: true };

    const lacksPhotos = namesake && !(decision.photos.length && photoIds(namesake).length);
    const sharing = [...new Set(decision.photos.flatMap((id) => this.treesOfPhoto.get(id) ?? []))];
    if (lacksPhotos && !sharing.length) {
      const hasNoPhotosAtAll = isOurs && !decision.witnesses.length && !this.witnesses.length;
      if (hasNoPhotosAtAll || this.#isWitnessed(decision)) return { trees: [namesake], isProven: true };
    }
    // Renamed, as a burst is when its first photo goes.
    if (!namesake && sharing.length === 1 && photoIds(sharing[0]).every(isShown)) return { trees: sharing, isProven: true };
    return { trees: isOurs && namesake ? [namesake, ...sharing] : sharing, isProven: false };
  }

  /** @param {Decision} decision */
  #isWitnessed(decision) {
    return decision.witnesses.some((id) => this.treesOfPhoto.has(id));
  }
}
