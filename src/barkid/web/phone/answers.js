// Has the model look at photos, one at a time: first the open tree's, then those of trees that still
// lack an answer. While the model can't be reached, the photos wait and it keeps trying.

import { Store } from "../shared/store.js";
import { argmax, treeVerdict } from "./decision.js";
import { noteAnswer } from "./edits.js";
import { Unavailable, warmUp } from "./engine.js";
import { lookOf } from "./looks.js";
import { miscalculates } from "./platform.js";
import { needsExport } from "./record.js";
import { route } from "./route.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 20_000;

/** Whether the app has a model that this browser would get wrong answers from. */
export const isModelWithheld = () => miscalculates && setup.engine === "browser" && setup.model !== null;

/** Null while only collecting. */
export const activeModel = () => (survey.settings.collectOnly || isModelWithheld() ? null : setup.model);

/** @param {Tree} tree */
export const hasEarlierAnswer = (tree) => tree.answer !== null && tree.answer.modelId !== setup.model?.id;

/** The answer for a tree from these photos, or null if none was read. @param {Look[]} looks @param {Model} model */
export function verdictOf(looks, model) {
  const votes = /** @type {Vote[]} */ (looks.filter((look) => look.probabilities));
  if (!votes.length) return null;
  const verdict = treeVerdict(votes, model.species_of_label, model.thresholds.tree);
  return { ...verdict, best: model.species[argmax(verdict.probabilities)], photosRead: votes.length };
}

/** @typedef {{isWarm: boolean, trouble: Unavailable | null, renewsAnswers: boolean}} AnswersState */

/** @extends {Store<AnswersState>} */
class Answers extends Store {
  /** By photo. Only the open tree's stay in memory. @type {Map<string, Look>} */
  #looks = new Map();
  /** For each tree, the revision and the model that it was last answered for. @type {Map<string, string>} */
  #answered = new Map();
  /** @type {Set<string>} */
  #toLookAtAfresh = new Set();
  #isWorking = false;
  #endPause = () => {};

  constructor() {
    super({ isWarm: false, trouble: null, renewsAnswers: false });
  }

  start() {
    survey.addEventListener("change", () => this.#work());
    route.addEventListener("leave", () => this.#forget(survey.tree(route.state.treeId)));
    route.addEventListener("arrive", () => this.#work());
    document.addEventListener("visibilitychange", () => this.#work());
    addEventListener("online", () => this.tryNow());
    this.#work();
  }

  /** Undefined until the active model has looked. @param {string} photoId */
  lookAt(photoId) {
    const look = this.#looks.get(photoId);
    return look?.model === activeModel()?.id ? look : undefined;
  }

  /** @param {string} treeId @param {string} photoId */
  lookAgain(treeId, photoId) {
    this.#toLookAtAfresh.add(photoId);
    this.#looks.delete(photoId);
    this.#answered.delete(treeId);
    this.update();
    this.#work();
  }

  /** Has this model answer for the trees that an earlier one answered for. */
  renew() {
    this.update({ renewsAnswers: true });
    this.#work();
  }

  tryNow() {
    this.#endPause();
  }

  async #work() {
    if (this.#isWorking) return;
    this.#isWorking = true;
    let pause = FIRST_PAUSE_MS;
    for (let step; (step = this.#nextStep()); ) {
      try {
        await step();
        this.update({ trouble: null });
        pause = FIRST_PAUSE_MS;
      } catch (error) {
        this.update({ trouble: error instanceof Unavailable ? error : new Unavailable("The model failed", { cause: error }) });
        await new Promise((resolve) => setTimeout((this.#endPause = () => resolve(null)), pause));
        pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
      }
    }
    this.#isWorking = false;
    if (this.state.trouble) this.update({ trouble: null });
  }

  #nextStep() {
    const model = activeModel();
    if (model && !this.state.isWarm) return () => warmUp(setup, model).then(() => this.update({ isWarm: true }));
    const tree = this.#nextTree(model);
    if (!tree) return null;
    const photo = tree.photos.find(({ id }) => !this.lookAt(id));
    return photo ? () => this.#look(photo.id, model) : () => this.#answer(tree, model);
  }

  /** As it is stored, since a photo can be looked at only once it is saved. @param {Model | null} model */
  #nextTree(model) {
    const { stored } = survey.state;
    const isDue = (/** @type {Tree} */ tree) => this.#answered.get(tree.id) !== stampOf(tree, model);
    const open = stored.get(route.state.treeId);
    if (open && (isDue(open) || open.photos.some(({ id }) => !this.lookAt(id)))) return open;
    // Tabs out of sight leave the rest to the one in use, so that no photo is looked at twice.
    if (!model || document.hidden) return undefined;
    const isWanted = (/** @type {Tree} */ tree) =>
      tree.answer ? this.state.renewsAnswers && hasEarlierAnswer(tree) : tree.photos.length > 0 && needsExport(tree);
    return [...stored.values()].find((tree) => isWanted(tree) && isDue(tree));
  }

  /** @param {string} photoId @param {Model | null} model */
  async #look(photoId, model) {
    this.#looks.set(photoId, await lookOf(photoId, model, this.#toLookAtAfresh.has(photoId)));
    this.#toLookAtAfresh.delete(photoId);
  }

  /** @param {Tree} tree @param {Model | null} model */
  async #answer(tree, model) {
    const looks = tree.photos.flatMap(({ id }) => this.lookAt(id) ?? []);
    if (tree.id !== route.state.treeId) this.#forget(tree);
    this.#answered.set(tree.id, stampOf(tree, model));
    if (!model) return;
    const verdict = verdictOf(looks, model);
    const answer = verdict && {
      status: verdict.status,
      species: verdict.status === "identified" ? verdict.best : "",
      model: model.name,
      modelId: model.id,
    };
    if (JSON.stringify(answer) !== JSON.stringify(tree.answer)) await noteAnswer(tree, answer);
  }

  /** @param {Tree | undefined} tree */
  #forget(tree) {
    for (const photo of tree?.photos ?? []) this.#looks.delete(photo.id);
  }
}

/** @param {Tree} tree @param {Model | null} model */
const stampOf = (tree, model) => `${tree.revision} ${model?.id}`;

export const answers = new Answers();
