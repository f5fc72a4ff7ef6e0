// The survey, in IndexedDB. A write counts only once its transaction is on the disk, and it changes
// the stored record and not a copy, so that two tabs can't undo each other's work.
//
// What was learned, and a model that was opened, are in the settings table under keys of their own.
// A new table would need a new version, and an earlier app on the same host could not open that.

import { isExampleOf, nextNumber, photoIdsOf } from "./record.js";

/** @typedef {{trees: Tree, photos: Blob, looks: Look, settings: any}} Stored */
/** @typedef {(name: keyof Stored) => IDBObjectStore} Tables */

const VERSION = 1;
const NAMES = ["trees", "photos", "looks", "settings"];
/** Kept apart, since only the first is small enough to read at every change. */
const EXAMPLE_PARTS = /** @type {const} */ (["example", "features", "picture"]);
/** Apps at different addresses of one host share the database. */
const OPENED_MODEL = `model/${new URL("..", import.meta.url).pathname}`;

/** @param {(typeof EXAMPLE_PARTS)[number]} part @param {string} treeId */
const keyOf = (part, treeId) => `${part}/${treeId}`;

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
    transaction.onabort = () => reject(transaction.error ?? new Error("unsaved.aborted"));
  });
  const worked = work((name) => transaction.objectStore(name));
  worked.catch(() => transaction.error || transaction.abort());
  await Promise.all([worked, done]);
}

/** @template {keyof Stored} N @param {N} name @param {string} key @returns {Promise<Stored[N] | undefined>} */
export const get = async (name, key) => resultOf((await begin("readonly")).objectStore(name).get(key));

/**
 * The settings, and those of the trees and of their examples that are stored, all as of one moment.
 * @param {string[]} [ids] Without them, every tree.
 * @returns {Promise<{trees: Tree[], examples: Example[], settings: Partial<Settings>}>}
 */
export async function read(ids) {
  const transaction = await begin("readonly");
  const [records, others] = [transaction.objectStore("trees"), transaction.objectStore("settings")];
  const everyExample = IDBKeyRange.bound(keyOf("example", ""), keyOf("example", "\uffff"));
  const [trees, examples, settings = {}] = await Promise.all([
    ids ? getEach(records, ids) : resultOf(records.getAll()),
    ids ? getEach(others, ids.map((id) => keyOf("example", id))) : resultOf(others.getAll(everyExample)),
    resultOf(others.get("settings")),
  ]);
  return { trees: trees.filter(Boolean), examples: examples.filter(Boolean), settings };
}

/** @param {IDBObjectStore} table @param {string[]} keys */
const getEach = (table, keys) => Promise.all(keys.map((key) => resultOf(table.get(key))));

/**
 * A tree comes into being only from its draft, so an id that was removed is never used again.
 * @param {string} id @param {(tree: Tree) => void} change
 * @param {Tree} [draft] @param {[id: string, content: Blob]} [photo]
 */
export const reviseTree = (id, change, draft, photo) =>
  write(async (table) => {
    const tree = (await resultOf(table("trees").get(id))) ?? (draft && (await numbered(table, draft)));
    if (!tree || tree.deleted) throw new Error("unsaved.removedElsewhere");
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

/**
 * What was learned from a tree goes in the same write as its name or one of its photos.
 * @param {Tables} table @param {Tree} tree @param {(tree: Tree) => void | "forget"} change
 */
function apply(table, tree, change) {
  const before = tree.photos.map((photo) => photo.id);
  const taught = { species: tree.confirmed, photos: photoIdsOf(tree) };
  const isForgotten = change(tree) === "forget";
  if (tree.deleted || !isExampleOf(taught, tree)) dropExample(table, tree.id);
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

/** Unless its tree has changed meanwhile. @param {Example} example @param {Float32Array} features @param {string} picture */
export const keepExample = (example, features, picture) =>
  write(async (table) => {
    const tree = await resultOf(table("trees").get(example.id));
    if (!tree || !isExampleOf(example, tree)) return;
    const parts = { example, features, picture };
    for (const part of EXAMPLE_PARTS) table("settings").put(parts[part], keyOf(part, example.id));
  }, "relaxed");

/** @param {Tables} table @param {string} treeId */
function dropExample(table, treeId) {
  for (const part of EXAMPLE_PARTS) table("settings").delete(keyOf(part, treeId));
}

/** @param {string[]} treeIds */
export const dropExamples = (treeIds) => write(async (table) => treeIds.forEach((id) => dropExample(table, id)));

/** Before whitening, which another model may do in its own way. @param {string[]} treeIds @returns {Promise<(Float32Array | undefined)[]>} */
export const featuresOf = async (treeIds) =>
  getEach((await begin("readonly")).objectStore("settings"), treeIds.map((id) => keyOf("features", id)));

/** @param {string} treeId @returns {Promise<string | undefined>} */
export const pictureOf = (treeId) => get("settings", keyOf("picture", treeId));

/** @returns {Promise<OpenedModel | undefined>} */
export const openedModel = () => get("settings", OPENED_MODEL);

/** @param {OpenedModel | undefined} opened */
export const keepOpenedModel = (opened) =>
  write(async (table) => (opened ? table("settings").put(opened, OPENED_MODEL) : table("settings").delete(OPENED_MODEL)));
