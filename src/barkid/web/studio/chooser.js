// Choosing a folder or a file of this computer. A browser's own chooser would hide its path.

import { button, count, h } from "../shared/dom.js";
import { mount, Store } from "../shared/store.js";
import { get } from "./api.js";

/** @import {Entry, FolderView} from "./types.js" */

/**
 * @typedef {object} Wanted
 * @property {string} title
 * @property {Entry["kind"]} [kind]  The kind of file that is wanted. Without it, a folder is.
 * @property {string} [choice]       The words on the button that takes the open folder.
 * @property {string} [start]        The folder to show, unless the person has been in another.
 */

let lastFolder = "";

/** @typedef {{folder: FolderView | null, problem: string}} BrowsingState */

/** @extends {Store<BrowsingState>} */
class Browsing extends Store {
  #requests = 0;

  /** @param {string} path */
  async open(path) {
    const number = ++this.#requests;
    const changes = await get("api/folder", { path }).then((folder) => ({ folder, problem: "" }), (error) => ({ problem: error.message }));
    if (number !== this.#requests) return;
    this.update(changes);
    lastFolder = this.path;
  }

  get path() {
    return this.state.folder?.trail.at(-1)?.path ?? "";
  }
}

/** @param {Wanted} wanted @param {(path: string) => unknown} onChoose */
export async function choosePath(wanted, onChoose) {
  const browsing = new Browsing({ folder: null, problem: "" });
  const dialog = Object.assign(document.createElement("dialog"), { className: "chooser" });
  const close = () => dialog.close();
  /** @param {string} path */
  function choose(path) {
    close();
    onChoose(path);
  }
  dialog.setAttribute("aria-label", wanted.title);
  dialog.onclose = () => {
    removeEventListener("popstate", close);
    dialog.remove();
  };
  addEventListener("popstate", close);
  mount(dialog, () => chooserPage(browsing, wanted, choose, close), browsing);
  document.body.append(dialog);
  dialog.showModal();
  await browsing.open(lastFolder || (wanted.start ?? ""));
  if (!browsing.state.folder) await browsing.open("");
}

/** @param {Browsing} browsing @param {Wanted} wanted @param {(path: string) => void} choose @param {() => void} close */
function chooserPage(browsing, { title, kind, choice }, choose, close) {
  const { folder, problem } = browsing.state;
  const entries = folder?.entries.filter((it) => it.kind === "folder" || it.kind === kind) ?? [];
  const opener = (/** @type {Entry} */ it) =>
    h("button", { key: it.path, type: "button", className: it.kind, onclick: () => (it.kind === "folder" ? browsing.open(it.path) : choose(it.path)) }, it.name);
  /** @param {SubmitEvent} event */
  function goToTyped(event) {
    event.preventDefault();
    const field = /** @type {HTMLInputElement} */ (/** @type {HTMLFormElement} */ (event.currentTarget).elements[0]);
    browsing.open(field.value);
    field.value = "";
  }
  return [
    h("h2", {}, title),
    h("form", { onsubmit: goToTyped }, h("input", { ariaLabel: "Folder", placeholder: "Choose below, or paste a folder's path here and press Enter", spellcheck: false })),
    h("div", { className: "places" }, folder?.places.map(opener)),
    h("div", { className: "trail" }, folder?.trail.map(opener)),
    h("div", { className: "entries" },
      entries.map(opener),
      folder && !entries.length && h("p", { className: "muted" }, kind ? "There is no folder here, and no file of that kind." : "There are no folders in this one."),
      folder && folder.unlisted > 0 && h("p", { className: "muted" }, `${count(folder.unlisted, "more entry is", "more entries are")} not listed.`)),
    h("footer", {},
      h("p", { className: problem ? "warning grow" : "muted grow", role: "status" },
        problem || (folder && [folder.has_project && "This folder holds a project. ", folder.photos > 0 && `${count(folder.photos, "photo")} in this folder.`])),
      button("Cancel", close),
      !kind && h("button", { type: "button", className: "primary", disabled: !folder || Boolean(problem), onclick: () => choose(browsing.path) }, choice)),
  ];
}
