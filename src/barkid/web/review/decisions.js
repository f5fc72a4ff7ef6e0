// The names that a person has given to this survey's trees, and every way to change them.

import { isNoName, Names } from "../shared/names.js";
import { Store } from "../shared/store.js";
import { formerDecisions } from "./former.js";
import { Matcher, photoIds } from "./matching.js";
import { Shelf } from "./shelf.js";
import { isUnsaved, rowOf, standingOf, withRow } from "./standing.js";

/** @import {Copy, Decision, Rival, Standing, Survey, Tree} from "./types.js" */
/** `download` has the decisions in a table that may or may not have arrived. @typedef {{names: Names, download: Map<Tree, number> | null}} State */

const MOST_UNDOS = 20;
// Between a table's values that differ within a tree.
const SEVERAL = " | ";

/** @extends {Store<State>} */
export class Decisions extends Store {
  #shelf = new Shelf();
  /** @type {ReturnType<Matcher["match"]>} */
  #matched = { keys: new Map(), rivals: new Map(), orphans: [] };
  /** @type {Map<Tree, Standing & {isUnsaved: boolean}>} */
  #standings = new Map();
  /** The one spelling of each name in use. @type {Map<string, string>} */
  #spellings = new Map();
  #modelNames;

  /** @param {Survey} survey */
  constructor(survey) {
    super({ names: new Names(survey.labels, [survey.language]), download: null });
    this.#modelNames = this.state.names;
    this.survey = survey;
    this.matcher = new Matcher(survey);
    this.reload();
  }

  /** "" if no person has named it. @param {Tree} tree */
  nameOf(tree) {
    return this.#spellings.get(this.standingOf(tree).name) ?? "";
  }

  /** @param {Tree} tree */
  standingOf(tree) {
    return /** @type {Standing & {isUnsaved: boolean}} */ (this.#standings.get(tree));
  }

  /** Whether its name is no longer the one that the report was written with. @param {Tree} tree */
  differsFromTable(tree) {
    return !this.#isSame(this.standingOf(tree).name, tree.confirmed);
  }

  /** The name that Undo would bring back, if there is anything to undo. @param {Tree} tree */
  earlierName(tree) {
    return this.standingOf(tree).isDecided ? this.#decisionOf(tree)?.earlier.at(-1) : undefined;
  }

  get unsaved() {
    return this.survey.trees.filter((tree) => this.standingOf(tree).isUnsaved).length;
  }

  get isKeeping() {
    return !this.#shelf.isBlocked && !this.#shelf.unkept.size;
  }

  get orphans() {
    return this.#matched.orphans;
  }

  /** The keys of other surveys' decisions that a saved table holds, and that the browser could do without. */
  get spare() {
    const isSpare = (/** @type {Decision} */ decision) => decision.survey !== this.survey.id && !isUnsaved(decision, this.#isSame);
    return [...this.#shelf.decisions].filter(([, decision]) => isSpare(decision)).map(([key]) => key);
  }

  /** All reports share the few megabytes that a browser allows. */
  makeRoom() {
    for (const key of this.spare) this.#shelf.remove(key);
    this.reload();
  }

  /** Takes in what other tabs and other reports have decided. */
  reload() {
    this.#shelf.read();
    this.#matched = this.matcher.match(this.#shelf.decisions);
    for (const tree of this.survey.trees) {
      const decision = this.#decisionOf(tree);
      if (!decision) this.#adoptFormer(tree);
      else if (this.#isSame(decision.name, tree.confirmed)) this.#noteAgreement(tree, decision);
    }
    this.#settle(this.survey.trees);
  }

  /** Gives each tree its name, "" for none, and so answers its rivals. @param {[Tree, string][]} choices */
  decide(choices) {
    for (const [tree, name] of choices) {
      const [before, earlier] = [this.nameOf(tree), this.standingOf(tree).isDecided ? (this.#decisionOf(tree)?.earlier ?? []) : []];
      if (name !== before) this.#record(tree, name, [...earlier, before].slice(-MOST_UNDOS));
      else if (this.standingOf(tree).rivals.length) this.#record(tree, name, earlier);
    }
    this.#settle(choices.map(([tree]) => tree));
  }

  /** @param {Tree} tree */
  undo(tree) {
    const name = this.earlierName(tree);
    if (name === undefined) return;
    this.#record(tree, name, this.#decisionOf(tree)?.earlier.slice(0, -1) ?? []);
    this.#settle([tree]);
  }

  /** Call it as the table is handed to the browser, which never says whether it was kept. */
  noteDownload() {
    const download = new Map();
    for (const [tree, key] of this.#matched.keys) {
      const decision = this.#decisionOf(tree);
      if (!decision || !this.standingOf(tree).isDecided) continue;
      download.set(tree, decision.at);
      const last = decision.copies.at(-1);
      if (last?.decidedAt === decision.at) continue;
      const copy = /** @type {Copy} */ ({ kind: "download", name: decision.name, at: Math.max(Date.now(), last?.at ?? 0), decidedAt: decision.at });
      this.#shelf.put(key, { ...decision, copies: [...decision.copies, copy] });
    }
    this.#shelf.flush();
    this.update({ download });
  }

  /** Only what the download held counts as saved, and not what was decided since. @param {boolean} hasArrived */
  finishDownload(hasArrived) {
    for (const [tree, decidedAt] of (hasArrived && this.state.download) || []) {
      const decision = /** @type {Decision} */ (this.#decisionOf(tree));
      const copies = decision.copies.map((copy) => (copy.decidedAt === decidedAt ? { ...copy, kind: /** @type {const} */ ("saved") } : copy));
      this.#put(tree, { ...decision, copies });
    }
    this.#settle(this.survey.trees, { download: null });
  }

  /** @param {string} a @param {string} b */
  #isSame = (a, b) => a === b || this.#modelNames.canonical(a).toLowerCase() === this.#modelNames.canonical(b).toLowerCase();

  /** @param {Tree} tree */
  #decisionOf(tree) {
    return this.#shelf.decisions.get(this.#matched.keys.get(tree) ?? "");
  }

  /** From elsewhere than this report's table. @param {Tree} tree @returns {Rival[]} */
  #offersFor(tree) {
    return [...(this.#matched.rivals.get(tree) ?? []), ...formerDecisions(this.survey, tree, this.#shelf.former)];
  }

  /** @param {Tree} tree @param {Decision} decision */
  #put(tree, decision) {
    const key = this.#matched.keys.get(tree) ?? this.matcher.newKey(tree);
    this.#matched.keys.set(tree, key);
    this.#shelf.put(key, decision);
  }

  /** @param {Tree} tree @param {string} name @param {string[]} earlier */
  #record(tree, name, earlier) {
    const decision = this.#draft(tree);
    const answered = [...new Set([...decision.answered, ...this.#offersFor(tree).flatMap((offer) => offer.token ?? [])])];
    // Later than the decision that it replaces, even if the clock has been put back.
    this.#put(tree, { ...decision, name, at: Math.max(Date.now(), decision.at + 1), earlier, answered });
  }

  /** The tree's decision, or a blank one, up to date with this report. @param {Tree} tree @returns {Decision} */
  #draft(tree) {
    const [survey, { witnesses }] = [this.survey.id, this.matcher];
    const decision = this.#decisionOf(tree) ?? { survey, tree: "", photos: [], witnesses, name: "", at: 0, earlier: [], copies: [], answered: [] };
    const photos = [...new Set([...decision.photos, ...photoIds(tree)])];
    return { ...decision, tree: tree.name, photos, witnesses, copies: withRow(decision, rowOf(this.survey, tree)) };
  }

  /** So that a later table without the name is known to have dropped it. @param {Tree} tree @param {Decision} decision */
  #noteAgreement(tree, decision) {
    const row = rowOf(this.survey, tree);
    const before = decision.copies.findLast((copy) => copy.at <= row.at);
    const copies = before?.kind === "table" && before.name === row.name ? decision.copies : withRow(decision, row);
    if (copies !== decision.copies) this.#put(tree, { ...decision, copies });
  }

  /** @param {Tree} tree */
  #adoptFormer(tree) {
    const former = formerDecisions(this.survey, tree, this.#shelf.former).find(({ mayAdopt }) => mayAdopt);
    if (!former) return;
    const { name, token, wasSaved } = former;
    const draft = this.#draft(tree);
    const saved = /** @type {Copy[]} */ (wasSaved ? [{ kind: "saved", name, at: 1 }] : []);
    this.#put(tree, { ...draft, name, earlier: [tree.confirmed], copies: [...draft.copies, ...saved], answered: [token] });
  }

  /** Stores what has changed, works out where these trees now stand, and tells the page. @param {Tree[]} trees @param {Partial<State>} changes */
  #settle(trees, changes = {}) {
    this.#shelf.flush();
    for (const tree of trees) {
      const decision = this.#decisionOf(tree);
      const standing = standingOf(rowOf(this.survey, tree), decision, this.#isSame);
      const rivals = [...standing.rivals];
      for (const offer of this.#offersFor(tree)) {
        const isNew = ![standing, ...rivals].some(({ name }) => this.#isSame(name, offer.name));
        if (isNew && !decision?.answered.includes(offer.token ?? "")) rivals.push(offer);
      }
      this.#standings.set(tree, { ...standing, rivals, isUnsaved: Boolean(decision && standing.isDecided && isUnsaved(decision, this.#isSame)) });
    }
    this.update({ ...changes, names: this.#gatherNames() });
  }

  /** The first spelling that anyone gave to a new species is the one that is kept. */
  #gatherNames() {
    const { labels, language, trees } = this.survey;
    const named = [...this.#standings.values()].filter(({ name }) => name).sort((a, b) => a.at - b.at);
    const inUse = new Set(named.map(({ name }) => name));
    const recorded = [...new Set(trees.map((tree) => tree.recorded))].filter((name) => !name.includes(SEVERAL) && !isNoName(name));
    const names = new Names(labels, [language], [...inUse, ...recorded]);
    this.#spellings = new Map([...inUse].map((name) => [name, names.canonical(name)]));
    return names;
  }
}
