// The search, the filter and the scroll of the list of trees. They last while the tab is open.

import { fold, matcher } from "../shared/names.js";
import { Store } from "../shared/store.js";
import { say, sayIfKnown } from "../shared/words.js";
import { knownNames } from "./known-names.js";
import { hasWrongDiameter, lacksPosition, needsExport } from "./record.js";
import { route } from "./route.js";

const STORAGE_KEY = "barkid list place";
export const EVERY_TREE = "filter.all";
const IN_PLOT = "plot ";

/** By the key of their words. @type {Record<string, (tree: Tree) => boolean>} */
export const FILTERS = {
  [EVERY_TREE]: () => true,
  "filter.noName": (tree) => !tree.confirmed.trim(),
  "filter.noPosition": lacksPosition,
  "filter.noPhoto": (tree) => !tree.photos.length,
  "filter.wrongDiameter": hasWrongDiameter,
  "filter.notExported": needsExport,
};

/** @param {string} filter */
export const filterName = (filter) => (filter.startsWith(IN_PLOT) ? say("filter.plot", { plot: filter.slice(IN_PLOT.length) }) : sayIfKnown(filter));

/** @typedef {{search: string, filter: string, scroll: number}} PlaceState */

/** @extends {Store<PlaceState>} */
class ListPlace extends Store {
  constructor() {
    super({ search: "", filter: EVERY_TREE, scroll: 0 });
  }

  /** After the list is first drawn. */
  start() {
    const keep = () => route.state.screen === "home" && this.#keep(scrollY);
    const restore = () => {
      if (route.state.screen === "home") scrollTo(0, this.state.scroll);
      // A new tree is at the top, and the person will want to see it there.
      else if (route.state.isNewTree) this.showOnly(EVERY_TREE);
    };
    try {
      this.update(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}"));
    } catch {
      // Without storage, the place lasts until a reload.
    }
    route.addEventListener("leave", keep);
    addEventListener("pagehide", keep);
    route.addEventListener("arrive", restore);
    restore();
  }

  /** @param {string} filter */
  showOnly(filter) {
    this.update({ search: "", filter });
    this.#keep(0);
  }

  /** The chosen one stays on offer when its last tree is gone, so that it can be seen and changed. @param {Tree[]} trees */
  filtersFor(trees) {
    const plots = trees.map((tree) => tree.plot.trim()).filter(Boolean).map((plot) => IN_PLOT + plot);
    const inOrder = [...new Set(plots)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    return [...new Set([...Object.keys(FILTERS), ...inOrder, this.state.filter])];
  }

  /** A tree whose number or tag is the whole search comes first. @param {Tree[]} trees */
  shown(trees) {
    const { filter } = this.state;
    const filtered = trees.filter(FILTERS[filter] ?? ((tree) => IN_PLOT + tree.plot.trim() === filter));
    const search = fold(this.state.search);
    if (!search) return filtered;
    const [matches, names] = [matcher(search), knownNames()];
    const found = filtered.filter((tree) => {
      const name = tree.confirmed || tree.answer?.species || "";
      return matches([...names.foldedSpellings(name), fold(`${tree.number} ${tree.tag} ${tree.plot} ${tree.typed} ${tree.notes}`)].join(" "));
    });
    return [...new Set([...found.filter((tree) => [String(tree.number), fold(tree.tag)].includes(search)), ...found])];
  }

  /** @param {number} scroll */
  #keep(scroll) {
    this.state = { ...this.state, scroll };
    try {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(this.state));
    } catch {
      // The place is a convenience, and no record depends on it.
    }
  }
}

export const listPlace = new ListPlace();
