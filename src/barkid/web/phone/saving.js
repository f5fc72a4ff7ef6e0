// A save that fails stays in memory, and on the screen, until it succeeds.

import { button, count, download, fill, h } from "./dom.js";

/** @type {Map<string, {save: () => Promise<unknown>, cause: string, photo?: File}>} */
const unsaved = new Map();
let underWay = 0;

addEventListener("beforeunload", (event) => (unsaved.size > 0 || underWay > 0) && event.preventDefault());

/**
 * @param {string} key A later save with this key replaces one that failed.
 * @param {() => Promise<unknown>} save @param {File} [photo] Offered as a download on failure.
 * @returns Whether it is saved.
 */
export async function saveOrShow(key, save, photo) {
  underWay++;
  try {
    await save();
    unsaved.delete(key);
  } catch (error) {
    const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
    unsaved.set(key, { save, photo, cause: isFull ? "The storage is full" : String(error) });
  }
  underWay--;
  showUnsaved();
  return !unsaved.has(key);
}

function giveUp() {
  if (!confirm("These changes will be lost. Go on?")) return;
  unsaved.clear();
  retry().then(showUnsaved);
}

async function retry() {
  for (const [key, { save, photo }] of [...unsaved]) await saveOrShow(key, save, photo);
  if (!unsaved.size) dispatchEvent(new Event("hashchange"));
}

function showUnsaved() {
  const banner = /** @type {HTMLElement} */ (document.getElementById("unsaved"));
  const failures = [...unsaved.values()];
  if (!failures.length) return banner.replaceChildren();
  fill(
    banner,
    h("h2", {}, `NOT SAVED: ${count(failures.length, "change")}`),
    h("p", {}, `${failures[0].cause}. Keep the app open, free some space, and try again.`),
    button("Try again", retry),
    ...failures.map(({ photo }) => photo && button(`Download ${photo.name}`, () => download(photo))),
    button("Give up", giveUp, "danger"),
  );
}
