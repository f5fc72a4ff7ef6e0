// Which screen is open. It is in the address, so it reopens if the phone ends the page.
//
// A new tree's address is #new until it is recorded. No address can start a tree with a given id,
// so going Back to a tree that was removed can't put another under its id.

import { Store } from "../shared/store.js";
import { startDraft } from "./edits.js";
import { survey } from "./survey.js";

export const NEW_TREE = "#new";

/** @param {string} id */
export const addressOf = (id) => `#tree/${id}`;

/**
 * @typedef {object} Visit
 * @property {"home" | "tree" | "export" | "settings"} screen
 * @property {string} treeId
 * @property {boolean} isNewTree Whether the tree was started on this visit.
 */

/** It emits "leave" before the screen changes, and "arrive" once the next is drawn. @extends {Store<Visit>} */
class Route extends Store {
  /** The address that the screen was opened for. The browser's may be a step ahead. */
  #address = "";

  constructor() {
    super({ screen: "home", treeId: "", isNewTree: false });
  }

  start() {
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => this.#follow());
    survey.addEventListener("change", () => {
      const { treeId } = this.state;
      if (location.hash === NEW_TREE && this.#address === NEW_TREE && survey.records.has(treeId)) {
        history.replaceState(null, "", (this.#address = addressOf(treeId)));
      }
    });
    this.#follow();
  }

  /** At once, where a link takes a moment. */
  openNewTree() {
    history.pushState(null, "", NEW_TREE);
    this.#follow();
  }

  /** Never at a tree or during an export, nor with anything unsaved: an iPhone would not ask first. */
  reloadWhenIdle() {
    const waiting = new AbortController();
    const reloadIfIdle = () => {
      if (survey.hasUnsavedWork || !["home", "settings"].includes(this.state.screen)) return;
      waiting.abort();
      location.reload();
    };
    this.addEventListener("arrive", reloadIfIdle, { signal: waiting.signal });
    survey.addEventListener("change", reloadIfIdle, { signal: waiting.signal });
    reloadIfIdle();
  }

  #follow() {
    this.dispatchEvent(new Event("leave"));
    this.#address = "";
    const address = location.hash;
    const isNewTree = address === NEW_TREE;
    const treeId = isNewTree ? startDraft() : (/^#tree\/(.+)$/.exec(address)?.[1] ?? "");
    const screen = treeId ? "tree" : address === "#export" ? "export" : address === "#settings" ? "settings" : "home";
    this.#address = address;
    this.update({ screen, treeId, isNewTree });
    scrollTo(0, 0);
    this.dispatchEvent(new Event("arrive"));
  }
}

export const route = new Route();
