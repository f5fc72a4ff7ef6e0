// Where the person is in the review: the filters, the trees that they leave, and the current tree.

import { fold, matcher } from "../shared/names.js";
import { Store } from "../shared/store.js";
import { readJson } from "./shelf.js";
import { doubtfulFirst, groupOf, hasConflict, needsReview, speciesOf, stateOf } from "./trees.js";

/** @import {Survey, Tree} from "./types.js" */
/** @import {Decisions} from "./decisions.js" */
/** @typedef {{search: string, show: string, group: string}} Filters */
/**
 * Trees go by their names here. `drafts` is the text in their species boxes, `searching` is the one
 * whose box was used last, and `trail` has those that this tab changed, the latest last.
 * @typedef {Filters & {current: string, searching: string, drafts: [string, string][], trail: string[], scroll: number | null}} State
 */

export const PAGE_SIZE = 20;
export const NO_FILTERS = { search: "", show: "", group: "" };
const LONGEST_TRAIL = 100;

/** @extends {Store<State>} */
export class Place extends Store {
  /** @type {Tree[]} */
  listed = [];
  /** @type {Map<Tree, string>} */
  #foldedText = new Map();

  /** @param {Survey} survey @param {Decisions} decisions */
  constructor(survey, decisions) {
    super({ ...NO_FILTERS, current: "", searching: "", drafts: [], trail: [], scroll: null });
    this.decisions = decisions;
    this.ordered = doubtfulFirst(survey.trees);
    this.key = `barkid-place:${survey.id}`;
    this.#recall();
    this.#relist(new Set(this.ordered.filter((tree) => tree.name === this.state.current)));
    // A tree that is confirmed stays in the list until the filters change, so nothing jumps.
    decisions.addEventListener("change", () => this.#relist(new Set(this.listed)));
    this.addEventListener("change", () => this.#remember());
  }

  /** -1 if no tree is listed. */
  get index() {
    return Math.max(this.listed.findIndex((tree) => tree.name === this.state.current), this.listed.length ? 0 : -1);
  }

  /** @returns {Tree | undefined} */
  get current() {
    return this.listed[this.index];
  }

  /** The index of the first tree on the current one's page. */
  get pageStart() {
    return Math.max(0, this.index - (this.index % PAGE_SIZE));
  }

  get changedLast() {
    return this.decisions.matcher.byName.get(this.state.trail.at(-1) ?? "");
  }

  get isFiltered() {
    return Boolean(this.state.search || this.state.show || this.state.group);
  }

  /** @param {Partial<Filters>} filters */
  filter(filters) {
    this.state = { ...this.state, ...filters, current: "" };
    this.#relist(new Set());
    this.update();
  }

  /** The filters give way if they hide it. @param {Tree} tree */
  goTo(tree) {
    if (!this.listed.includes(tree)) this.filter(NO_FILTERS);
    if (tree.name !== this.state.current) this.update({ current: tree.name });
  }

  /** @param {Tree} tree */
  draftOf(tree) {
    return new Map(this.state.drafts).get(tree.name) ?? "";
  }

  /** @param {Tree} tree @param {string} text */
  type(tree, text) {
    const others = this.state.drafts.filter(([name]) => name !== tree.name);
    this.update({ drafts: text ? [...others, [tree.name, text]] : others });
  }

  /** @param {Tree} tree */
  noteChange(tree) {
    this.update({ current: tree.name, searching: "", trail: [...this.state.trail, tree.name].slice(-LONGEST_TRAIL) });
  }

  /** @param {Set<Tree>} kept Listed even if the filters no longer take them. */
  #relist(kept) {
    const { decisions, ordered } = this;
    const { search, show } = this.state;
    // The last tree of a species may have been corrected, and its row among the counts has gone with it.
    if (this.state.group && !ordered.some((tree) => groupOf(decisions, tree) === this.state.group)) this.state.group = "";
    const [{ group }, matches] = [this.state, matcher(search)];
    /** @type {Record<string, (decisions: Decisions, tree: Tree) => boolean>} */
    const tests = { doubtful: needsReview, conflict: hasConflict };
    /** @param {Tree} tree */
    const passes = (tree) =>
      (!show || (tests[show]?.(decisions, tree) ?? stateOf(decisions, tree) === show)) &&
      (!group || groupOf(decisions, tree) === group) &&
      (!search || matches(this.#searchText(tree)));
    const listed = ordered.filter((tree) => kept.has(tree) || passes(tree));
    // The map fits itself again only to a new list.
    if (listed.length !== this.listed.length || listed.some((tree, index) => tree !== this.listed[index])) this.listed = listed;
  }

  /** @param {Tree} tree */
  #searchText(tree) {
    if (!this.#foldedText.has(tree)) {
      const words = [tree.name, tree.recorded, ...tree.warnings, ...tree.cells, ...tree.photos.map((photo) => photo.path)];
      this.#foldedText.set(tree, fold(words.join(" ")));
    }
    const named = speciesOf(this.decisions, tree);
    const species = named ? [named] : tree.candidates.filter((it) => it.probability !== null).map((it) => it.species);
    return [this.#foldedText.get(tree), ...species.flatMap((name) => this.decisions.state.names.foldedSpellings(name))].join(" ");
  }

  /** Each tab keeps its own place, and a new tab starts from the place that was used last. */
  #recall() {
    try {
      const [ownTab, anyTab] = [readJson(sessionStorage, this.key), readJson(localStorage, this.key)];
      this.state = { ...this.state, ...(ownTab ?? { ...anyTab, trail: [], scroll: null }) };
    } catch {
      // Without storage the review starts from the top, and the save bar warns of the greater loss.
    }
  }

  #remember() {
    try {
      for (const storage of [sessionStorage, localStorage]) storage.setItem(this.key, JSON.stringify(this.state));
    } catch {
      // As in #recall.
    }
  }
}
