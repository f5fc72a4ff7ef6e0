// The trees and settings as the screens show them: what is stored, with the changes on their way
// there. Changes are written in order. One that fails stays, and is shown, until it succeeds.

import { Store } from "../shared/store.js";
import { say, sayIfKnown } from "../shared/words.js";
import * as database from "./database.js";
import { nextNumber } from "./record.js";

/** @type {Settings} */
const DEFAULTS = { collectOnly: false, gps: true, species: "", language: "", appLanguage: "", withoutInstalling: false, lastRemoved: 0 };

/**
 * @typedef {object} SurveyState
 * @property {Map<string, Tree>} stored
 * @property {Map<string, Example>} examples By tree, as they are stored.
 * @property {Partial<Settings>} storedSettings
 * @property {Map<string, Tree>} drafts Trees that this tab has opened and that were never stored.
 * @property {Change[]} pending
 */

/** @extends {Store<SurveyState>} */
class Survey extends Store {
  /** Deleted ones too, until they are removed. @type {Map<string, Tree>} */
  records = new Map();
  /** Newest first. @type {Tree[]} */
  trees = [];
  settings = DEFAULTS;
  /** @type {Change | undefined} */
  #underWay;
  /** @type {Promise<void>} */
  #writing = Promise.resolve();
  #otherTabs = new BroadcastChannel("barkid");

  constructor() {
    super({ stored: new Map(), examples: new Map(), storedSettings: {}, drafts: new Map(), pending: [] });
  }

  async open() {
    const refresh = async (/** @type {string[] | undefined} */ ids) => this.update(await this.#read(ids));
    // If a read fails, the screen is only out of date: writes never rely on it.
    this.#otherTabs.onmessage = ({ data }) => refresh(data).catch(() => {});
    // A tab in the background may be frozen, and miss the messages.
    document.addEventListener("visibilitychange", () => document.hidden || refresh(undefined).catch(() => {}));
    addEventListener("beforeunload", (event) => this.hasUnsavedWork && event.preventDefault());
    await refresh(undefined);
  }

  /** @param {Partial<SurveyState>} changes */
  update(changes = {}) {
    const { stored, storedSettings, drafts, pending } = { ...this.state, ...changes };
    this.settings = Object.assign({}, DEFAULTS, storedSettings, ...pending.map((change) => change.settings));
    this.records = new Map(stored);
    for (const { ids, preview } of pending) {
      for (const id of preview ? ids : []) {
        const tree = structuredClone(this.records.get(id) ?? this.#numbered(drafts.get(id)));
        if (!tree) continue;
        preview?.(tree);
        this.records.set(id, tree);
      }
    }
    this.trees = [...this.records.values()].filter((tree) => !tree.deleted).sort((a, b) => b.number - a.number);
    super.update(changes);
  }

  /** A record or a draft, but not one that was deleted. @param {string} id */
  tree(id) {
    const tree = this.records.get(id) ?? this.#numbered(this.state.drafts.get(id));
    return tree?.deleted ? undefined : tree;
  }

  /** @param {string} id */
  isDraft(id) {
    return this.state.drafts.has(id) && !this.records.has(id);
  }

  /** @param {Tree} draft */
  keepDraft(draft) {
    this.update({ drafts: new Map(this.state.drafts).set(draft.id, draft) });
  }

  get failures() {
    return this.state.pending.filter((change) => change.failure);
  }

  /** Whether ending the page now would lose something that a person entered. */
  get hasUnsavedWork() {
    return this.state.pending.some((change) => !change.isDerived);
  }

  get isSaving() {
    return this.state.pending.some((change) => !change.failure);
  }

  /**
   * @param {Change} change @param {(earlier: Change) => boolean} makesNeedless
   * @returns Whether it was saved.
   */
  async save(change, makesNeedless = (earlier) => earlier.key === change.key) {
    const kept = this.state.pending.filter((earlier) => earlier === this.#underWay || !makesNeedless(earlier));
    this.update({ pending: [...kept, change] });
    await this.#writeAll();
    return !change.failure;
  }

  tryAgain() {
    for (const change of this.failures) change.failure = undefined;
    this.update();
    return this.#writeAll();
  }

  giveUp() {
    this.update({ pending: this.state.pending.filter((change) => !change.failure) });
  }

  #writeAll() {
    return (this.#writing = this.#writing.then(async () => {
      while ((this.#underWay = this.state.pending.find((change) => !change.failure))) await this.#write(this.#underWay);
    }));
  }

  /** @param {Change} change */
  async #write(change) {
    const others = () => this.state.pending.filter((other) => other !== change);
    try {
      await change.write();
      this.#otherTabs.postMessage(change.ids);
      const fresh = await this.#read(change.ids);
      // A draft goes once its tree is stored or deleted, but not while a failed change still needs it.
      const isSpent = (/** @type {string} */ id) =>
        change.ids.includes(id) && (fresh.stored.has(id) || !others().some((other) => other.ids.includes(id)));
      const drafts = new Map([...this.state.drafts].filter(([id]) => !isSpent(id)));
      this.update({ ...fresh, drafts, pending: others() });
    } catch (error) {
      change.failure = causeOf(error);
      // Trying it again after a later change to the same thing would undo that one.
      const isNeedless = change.isDerived || others().some((other) => other.key === change.key);
      this.update(isNeedless ? { pending: others() } : {});
    }
  }

  /** @param {string[] | undefined} ids */
  async #read(ids) {
    const { trees, examples, settings } = await database.read(ids);
    return { stored: refreshed(this.state.stored, ids, trees), examples: refreshed(this.state.examples, ids, examples), storedSettings: settings };
  }

  /** With the number that it will get, unless another tab is quicker. @param {Tree | undefined} draft */
  #numbered(draft) {
    return draft && { ...draft, number: nextNumber(this.records.values(), this.settings) };
  }
}

/**
 * @template {{id: string}} T
 * @param {Map<string, T>} known @param {string[] | undefined} ids Those that were read, or all. @param {T[]} found
 */
function refreshed(known, ids, found) {
  const fresh = new Map(ids ? known : []);
  for (const id of ids ?? []) fresh.delete(id);
  for (const item of found) fresh.set(item.id, item);
  return fresh;
}

/** Why a write failed, in words. @param {unknown} error */
export function causeOf(error) {
  if (!(error instanceof Error)) return String(error);
  return error.name === "QuotaExceededError" ? say("unsaved.full") : sayIfKnown(error.message || error.name);
}

export const survey = new Survey();
