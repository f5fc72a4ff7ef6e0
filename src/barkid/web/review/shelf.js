// The decisions of every survey in localStorage: one key for each, so that two tabs lose nothing.

/** @typedef {import("./types.js").Decision} Decision */
/** As barkid 0.1 kept it, by occurrence id. It is read, and never changed. @typedef {{name: string | null, replaces: string | null, saved: boolean}} FormerDecision */

const PREFIX = "barkid-decision:";
const FORMER_PREFIX = "barkid-review:";

/** @param {string | null} key Null stands for every key. */
export const isShelfKey = (key) => key === null || key.startsWith(PREFIX) || key.startsWith(FORMER_PREFIX);

/** One damaged entry must not hide the others. @param {Storage} storage @param {string} key */
export function readJson(storage, key) {
  try {
    return JSON.parse(storage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {any} stored @returns {stored is Decision} */
const isDecision = (stored) =>
  typeof stored?.name === "string" && ["photos", "witnesses", "earlier", "copies", "answered"].every((list) => Array.isArray(stored[list]));

export class Shelf {
  /** @type {Map<string, Decision>} */
  decisions = new Map();
  /** @type {Map<string, FormerDecision>} */
  former = new Map();
  /** The keys of decisions that are only in this page's memory. @type {Set<string>} */
  unkept = new Set();
  isBlocked = false;

  /** Takes in what other tabs wrote. A decision that this page holds is replaced only by one as new. */
  read() {
    const found = new Set();
    try {
      for (const key of Object.keys(localStorage).filter(isShelfKey)) {
        const stored = readJson(localStorage, key);
        if (key.startsWith(FORMER_PREFIX)) {
          if (typeof stored?.saved === "boolean") this.former.set(key.slice(FORMER_PREFIX.length), stored);
        } else if (isDecision(stored)) {
          found.add(key.slice(PREFIX.length));
          this.#take(key.slice(PREFIX.length), stored);
        }
      }
    } catch {
      this.isBlocked = true;
    }
    for (const key of this.decisions.keys()) if (!found.has(key)) this.unkept.add(key);
  }

  /** @param {string} key @param {Decision} stored */
  #take(key, stored) {
    const held = this.decisions.get(key);
    if (held && held.at > stored.at) this.unkept.add(key); // A slower tab wrote over it.
    else if (held?.at !== stored.at || !this.unkept.has(key)) {
      this.decisions.set(key, stored);
      this.unkept.delete(key);
    }
  }

  /** Follow it with `flush`. @param {string} key @param {Decision} decision */
  put(key, decision) {
    this.decisions.set(key, decision);
    this.unkept.add(key);
  }

  /** @param {string} key */
  remove(key) {
    this.decisions.delete(key);
    this.unkept.delete(key);
    localStorage.removeItem(PREFIX + key);
  }

  /** What can't be written stays in `unkept`, and is tried again next time. */
  flush() {
    try {
      for (const key of this.unkept) {
        localStorage.setItem(PREFIX + key, JSON.stringify(this.decisions.get(key)));
        this.unkept.delete(key);
      }
    } catch {
      // The save bar tells the person for as long as anything is unkept.
    }
  }
}
