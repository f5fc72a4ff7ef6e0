// Has the model look at photos, one at a time: first the open tree's, then those of trees that lack
// an answer or were not learned yet. While the model can't be reached, they wait and it keeps trying.

import { Store } from "../shared/store.js";
import { noteAnswer } from "./edits.js";
import { Unavailable, warmUp, whiten } from "./engine.js";
import { learned } from "./learned.js";
import { lookOf } from "./looks.js";
import { miscalculates } from "./platform.js";
import { needsExport } from "./record.js";
import { route } from "./route.js";
import { isEmptyModel, setup } from "./setup.js";
import { survey } from "./survey.js";
import { barkFeatures, judgeTogether } from "./verdict.js";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 20_000;

/** Whether the app has a model that this browser would get wrong answers from. */
export const isModelWithheld = () => miscalculates && setup.engine === "browser" && setup.model !== null;

/** Null while only collecting. */
export const activeModel = () => (survey.settings.collectOnly || isModelWithheld() ? null : setup.model);

/** @param {Tree} tree */
export const hasEarlierAnswer = (tree) => tree.answer !== null && tree.answer.modelId !== setup.model?.id;

/** @typedef {{verdict: Verdict | null, whitened?: Float32Array}} Judgement Only a tree with bark has whitened features. */
/** @typedef {{isWarm: boolean, trouble: Unavailable | null, renewsAnswers: boolean}} AnswersState */

/** @extends {Store<AnswersState>} */
class Answers extends Store {
  /** By photo. Only the open tree's stay in memory. @type {Map<string, Look>} */
  #looks = new Map();
  /** The open tree's, and the looks that it is of. @type {Judgement & {looks: Look[]}} */
  #judged = { looks: [], verdict: null };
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

  /** Undefined until just these looks have been judged together. @param {Look[]} looks @returns {Judgement | undefined} */
  judgementOf(looks) {
    if (!looks.length) return { verdict: null };
    const judged = this.#judged.looks;
    return judged.length === looks.length && judged.every((look, at) => look === looks[at]) ? this.#judged : undefined;
  }

  /** Those that are ready. @param {Tree | undefined} tree */
  looksOf(tree) {
    return tree?.photos.flatMap(({ id }) => this.lookAt(id) ?? []) ?? [];
  }

  /** @param {string} treeId @param {string} photoId */
  lookAgain(treeId, photoId) {
    this.#toLookAtAfresh.add(photoId);
    this.#looks.delete(photoId);
    this.#answered.delete(treeId);
    learned.tryAgain(treeId);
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
        this.update({ trouble: error instanceof Unavailable ? error : new Unavailable("engine.failed", error) });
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
    if (model && learned.unprepared.length) return () => learned.prepareSome(model);
    const tree = this.#nextTree(model);
    const photo = tree?.photos.find(({ id }) => !this.lookAt(id));
    const shown = this.looksOf(survey.tree(route.state.treeId));
    const isReadingOpenTree = photo && tree?.id === route.state.treeId;
    if (model && !isReadingOpenTree && !this.judgementOf(shown)) return () => this.#judge(shown, model);
    if (!tree) return null;
    return photo ? () => this.#look(photo.id, model) : () => this.#finish(tree, model);
  }

  /** As it is stored, since a photo can be looked at only once it is saved. @param {Model | null} model */
  #nextTree(model) {
    const { stored } = survey.state;
    /** @param {Tree | undefined} tree */
    const hasWork = (tree) => tree && (this.#needsAnswer(tree, model) || (model && learned.isDue(tree)));
    const open = stored.get(route.state.treeId);
    if (hasWork(open) || open?.photos.some(({ id }) => !this.lookAt(id))) return open;
    // Tabs out of sight leave the rest to the one in use, so that no photo is looked at twice.
    if (!model || document.hidden) return undefined;
    return survey.trees.map(({ id }) => stored.get(id)).find(hasWork);
  }

  /** @param {Tree} tree @param {Model | null} model */
  #needsAnswer(tree, model) {
    if (!model || isEmptyModel(model)) return false;
    const isWanted = tree.answer ? this.state.renewsAnswers && hasEarlierAnswer(tree) : tree.photos.length > 0 && needsExport(tree);
    return (isWanted || tree.id === route.state.treeId) && this.#answered.get(tree.id) !== stampOf(tree, model);
  }

  /** @param {string} photoId @param {Model | null} model */
  async #look(photoId, model) {
    this.#looks.set(photoId, await lookOf(photoId, model, this.#toLookAtAfresh.has(photoId)));
    this.#toLookAtAfresh.delete(photoId);
  }

  /** @param {Look[]} looks @param {Model} model */
  async #judge(looks, model) {
    const bark = barkFeatures(looks, model);
    const [whitened] = await whiten(bark ? [bark.features] : [], setup, model);
    this.#judged = { looks, whitened, verdict: await judgeTogether(looks, setup, model) };
  }

  /** Once all its photos have been looked at. @param {Tree} tree @param {Model | null} model */
  async #finish(tree, model) {
    const looks = this.looksOf(tree);
    if (model && this.#needsAnswer(tree, model)) await this.#answer(tree, looks, model);
    if (model && learned.isDue(tree)) await learned.learn(tree, looks, model);
    if (tree.id !== route.state.treeId) this.#forget(tree);
  }

  /** @param {Tree} tree @param {Look[]} looks @param {Model} model */
  async #answer(tree, looks, model) {
    const verdict = this.judgementOf(looks)?.verdict ?? (await judgeTogether(looks, setup, model));
    this.#answered.set(tree.id, stampOf(tree, model));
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

/** @param {Tree} tree @param {Model} model */
const stampOf = (tree, model) => `${tree.revision} ${model.id}`;

export const answers = new Answers();
