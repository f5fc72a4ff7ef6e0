// The survey, in IndexedDB. A write counts only once its transaction is on the disk, and it changes
// the stored record and not a copy, so that two tabs can't undo each other's work.

import { nextNumber } from "./record.js";

/** @typedef {{trees: Tree, photos: Blob, looks: Look, settings: Partial<Settings>}} Stored */
/** @typedef {(name: keyof Stored) => IDBObjectStore} Tables */

const VERSION = 1;
const NAMES = ["trees", "photos", "looks", "settings"];

/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function connect() {
  const request = indexedDB.open("barkid", VERSION);
  request.onupgradeneeded = () => NAMES.forEach((name) => request.result.createObjectStore(name));
  const database = await resultOf(request);
  database.onversionchange = () => database.close();
  return database;
}

/** @param {IDBTransactionMode} mode @param {IDBTransactionDurability} durability */
async function begin(mode, durability = "strict") {
  try {
    return (await (connection ??= connect())).transaction(NAMES, mode, { durability });
  } catch {
    // Browsers close the connections of a page that waits in the background, as behind the camera.
    return (await (connection = connect())).transaction(NAMES, mode, { durability });
  }
}

/**
 * All of `work` or none of it. It may await only requests of its own transaction.
 * @param {(table: Tables) => Promise<unknown>} work @param {IDBTransactionDurability} [durability]
 */
async function write(work, durability) {
  const transaction = await begin("readwrite", durability);
  const done = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("The write was aborted"));
  });
  const worked = work((name) => transaction.objectStore(name));
  worked.catch(() => transaction.error || transaction.abort());
  await Promise.all([worked, done]);
}

/** @template {keyof Stored} N @param {N} name @param {string} key @returns {Promise<Stored[N] | undefined>} */
export const get = async (name, key) => resultOf((await begin("readonly")).objectStore(name).get(key));

/**
 * The settings, and those of the trees that are stored, all as of one moment.
 * @param {string[]} [ids] Without them, every tree.
 * @returns {Promise<{trees: Tree[], settings: Partial<Settings>}>}
 */
export async function read(ids) {
  const transaction = await begin("readonly");
  const table = transaction.objectStore("trees");
  const [trees, settings = {}] = await Promise.all([
    ids ? Promise.all(ids.map((id) => resultOf(table.get(id)))) : resultOf(table.getAll()),
    resultOf(transaction.objectStore("settings").get("settings")),
  ]);
  return { trees: trees.filter(Boolean), settings };
}

/**
 * A tree comes into being only from its draft, so an id that was removed is never used again.
 * @param {string} id @param {(tree: Tree) => void} change
 * @param {Tree} [draft] @param {[id: string, content: Blob]} [photo]
 */
export const reviseTree = (id, change, draft, photo) =>
  write(async (table) => {
    const tree = (await resultOf(table("trees").get(id))) ?? (draft && (await numbered(table, draft)));
    if (!tree || tree.deleted) throw new Error("Its tree was removed in another tab");
    if (photo) table("photos").put(photo[1], photo[0]);
    apply(table, tree, change);
  });

/** @param {string[]} ids One that is not stored is passed over. @param {(tree: Tree) => void | "forget"} change */
export const changeTrees = (ids, change) =>
  write((table) =>
    Promise.all(ids.map(async (id) => {
      const tree = await resultOf(table("trees").get(id));
      if (tree) apply(table, tree, change);
    })));

/** The number is taken within the write, so that two tabs can't take the same. @param {Tables} table @param {Tree} draft */
async function numbered(table, draft) {
  const [trees, settings = {}] = await Promise.all([resultOf(table("trees").getAll()), resultOf(table("settings").get("settings"))]);
  return { ...structuredClone(draft), number: nextNumber(trees, settings) };
}

/** @param {Tables} table @param {Tree} tree @param {(tree: Tree) => void | "forget"} change */
function apply(table, tree, change) {
  const before = tree.photos.map((photo) => photo.id);
  const isForgotten = change(tree) === "forget";
  for (const id of before.filter((id) => isForgotten || !tree.photos.some((photo) => photo.id === id))) {
    table("photos").delete(id);
    table("looks").delete(id);
  }
  if (isForgotten) table("trees").delete(tree.id);
  else table("trees").put(tree, tree.id);
}

/** @param {(stored: Partial<Settings>) => Partial<Settings>} changes */
export const changeSettings = (changes) =>
  write(async (table) => {
    const stored = (await resultOf(table("settings").get("settings"))) ?? {};
    table("settings").put({ ...stored, ...changes(stored) }, "settings");
  });

/** @param {string} id The photo's, which may have been removed meanwhile. @param {Look} look */
export const keepLook = (id, look) =>
  write(async (table) => (await resultOf(table("photos").count(id))) && table("looks").put(look, id), "relaxed");
