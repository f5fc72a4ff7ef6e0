// What the app has learned from the trees that were named on this phone: an Example of each.
// It only ever suggests. Nothing here is written to a tree's record, so no export can hold it.

import { Store } from "../shared/store.js";
import * as database from "./database.js";
import { whiten } from "./engine.js";
import { knownNames } from "./known-names.js";
import { rankSpecies } from "./likeness.js";
import { canTeach, isExampleOf, photoIdsOf } from "./record.js";
import { route } from "./route.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";
import { barkFeatures } from "./verdict.js";

/** @typedef {{species: string, likeness: number, example: Example}} Suggestion */

// Of the right first suggestions on BarkVN-50's validation photos, over 99% are more alike than this.
const LEAST_LIKENESS = 0.07;
const MOST_SUGGESTIONS = 3;
const WHITENED_AT_ONCE = 256;

/** @extends {Store<{}>} */
class Learned extends Store {
  /** By tree, with the photos that it is of. @type {Map<string, {photos: string, row: Float32Array}>} */
  #whitened = new Map();
  /** Their features were not there, as when the name had just been changed. @type {WeakSet<Example>} */
  #featureless = new WeakSet();
  /** The revision at which each tree was last tried, so that one with no bark is not tried for ever. @type {Map<string, number>} */
  #tried = new Map();
  /** @type {{of?: Map<string, Tree>, examples: Example[]}} */
  #usable = { examples: [] };
  /** @type {{tree?: Float32Array, from: Example[], suggestions: Suggestion[]}} */
  #latest = { from: [], suggestions: [] };
  /** Of the latest suggestions, by tree. @type {Map<string, string | undefined>} */
  #pictures = new Map();

  constructor() {
    super({});
  }

  /** Those that this model can use. */
  get examples() {
    const { records, state } = survey;
    if (this.#usable.of !== records) this.#usable = { of: records, examples: [...state.examples.values()].filter(isUsable) };
    return this.#usable.examples;
  }

  /** Their photos have left the phone, and another backbone's features mean nothing to this one. */
  get setAside() {
    return [...survey.state.examples.values()].filter((example) => !survey.records.has(example.id) && !isUsable(example));
  }

  /** @param {Tree} tree */
  has(tree) {
    const example = survey.state.examples.get(tree.id);
    return example !== undefined && isUsable(example);
  }

  /** @param {Tree} tree */
  isDue(tree) {
    return !this.has(tree) && this.#tried.get(tree.id) !== tree.revision && canTeach(tree);
  }

  /** @param {string} treeId */
  tryAgain(treeId) {
    this.#tried.delete(treeId);
  }

  /** @param {Tree} tree As it is stored. @param {Look[]} looks Of all its photos. @param {Model} model */
  async learn(tree, looks, model) {
    const { id, number, confirmed } = tree;
    this.#tried.set(id, tree.revision);
    const bark = barkFeatures(looks, model);
    if (!bark) return;
    const example = { id, number, species: confirmed, photos: photoIdsOf(tree), backbone: model.backbone_id };
    const write = () => database.keepExample(example, bark.features, bark.thumbnail);
    const isKept = await survey.save({ key: `${id}/example`, ids: [id], isDerived: true, write });
    // The storage may be full, and have room by the next screen.
    if (!isKept) route.addEventListener("leave", () => this.tryAgain(id), { once: true });
  }

  /** Those whose features must still be read and whitened. */
  get unprepared() {
    return this.examples.filter((example) => !this.#rowOf(example) && !this.#featureless.has(example));
  }

  /** Some of `unprepared`. It throws only Unavailable. @param {Model} model */
  async prepareSome(model) {
    const some = this.unprepared.slice(0, WHITENED_AT_ONCE);
    const stored = await database.featuresOf(some.map(({ id }) => id));
    const rows = await whiten(stored.filter((features) => features !== undefined), setup, model);
    for (const [at, example] of some.entries()) {
      const row = stored[at] && rows.shift();
      if (row) this.#whitened.set(example.id, { photos: example.photos, row });
      else this.#featureless.add(example);
    }
  }

  /**
   * A tree is not compared with itself, so naming it does not reorder the names under the thumb.
   * @param {string} treeId @param {Float32Array} tree Its whitened features.
   * @returns {Suggestion[] | undefined} Undefined until every example is ready. From then on they stay, while more are learned.
   */
  suggestionsFor(treeId, tree) {
    const latest = this.#latest;
    const isAnotherTree = latest.tree !== tree;
    if (isAnotherTree && this.unprepared.some(({ id }) => id !== treeId)) return undefined;
    const from = this.examples.filter((example) => example.id !== treeId && this.#rowOf(example));
    if (isAnotherTree || latest.from.length !== from.length || from.some((example, at) => example !== latest.from[at])) {
      this.#latest = { tree, from, suggestions: this.#suggest(tree, from) };
      this.#fetchPictures();
    }
    return this.#latest.suggestions;
  }

  /** Undefined until it has been read. @param {Suggestion} suggestion */
  pictureOf({ example }) {
    return this.#pictures.get(example.id);
  }

  /** Its whitened features, once they are prepared. @param {Example} example */
  #rowOf({ id, photos }) {
    const whitened = this.#whitened.get(id);
    return whitened?.photos === photos ? whitened.row : undefined;
  }

  /** @param {Float32Array} tree @param {Example[]} examples */
  #suggest(tree, examples) {
    // A name that was typed before this model came may be its common name for a species.
    const names = knownNames();
    const speciesOf = new Map([...new Set(examples.map(({ species }) => species))].map((name) => [name, names.canonical(name)]));
    const named = examples.flatMap((example) => {
      const whitened = this.#rowOf(example);
      return whitened ? [{ example, whitened, species: speciesOf.get(example.species) ?? example.species }] : [];
    });
    const alike = rankSpecies(tree, named).filter(({ likeness }) => likeness >= LEAST_LIKENESS);
    return alike.slice(0, MOST_SUGGESTIONS).map(({ species, likeness, nearest }) => ({ species, likeness, example: nearest.example }));
  }

  async #fetchPictures() {
    const { suggestions } = this.#latest;
    const ids = suggestions.map(({ example }) => example.id);
    const pictures = await Promise.all(ids.map((id) => database.pictureOf(id).catch(() => undefined)));
    if (this.#latest.suggestions !== suggestions) return;
    this.#pictures = new Map(ids.map((id, at) => [id, pictures[at]]));
    this.update();
  }
}

/** An example outlasts a tree that was removed after its export. @param {Example} example */
function isUsable(example) {
  const tree = survey.records.get(example.id);
  return example.backbone === setup.model?.backbone_id && (!tree || isExampleOf(example, tree));
}

export const learned = new Learned();
