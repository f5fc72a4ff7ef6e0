// The survey, in IndexedDB. A write counts only once its transaction is on the disk.

/** @typedef {{trees: Tree, photos: Blob, looks: Look, settings: Settings}} Stored */

const VERSION = 1;
const NAMES = ["trees", "photos", "looks", "settings"];

/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function connect() {
  const request = indexedDB.open("barkid", VERSION);
  request.onupgradeneeded = () => NAMES.forEach((name) => request.result.createObjectStore(name));
  const database = await answer(request);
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
 * @template T @param {(of: (name: keyof Stored) => IDBObjectStore) => T | Promise<T>} work
 * @param {IDBTransactionDurability} [durability]
 */
async function write(work, durability) {
  const transaction = await begin("readwrite", durability);
  const done = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("the write was aborted"));
  });
  const worked = (async () => work((name) => transaction.objectStore(name)))();
  worked.catch(() => transaction.error || transaction.abort());
  return (await Promise.all([worked, done]))[0];
}

/** @template {keyof Stored} N @param {N} name @param {string} key @returns {Promise<Stored[N] | undefined>} */
export const get = async (name, key) => answer((await begin("readonly")).objectStore(name).get(key));

/** Newest first, with those that are deleted. @returns {Promise<Tree[]>} */
export async function allTrees() {
  const trees = await answer((await begin("readonly")).objectStore("trees").getAll());
  return trees.sort((a, b) => b.number - a.number);
}

/**
 * Changes the stored record and not a copy, so that two tabs can't undo each other's work.
 * @param {Tree[]} trees One that is not stored is passed over, unless `mayCreate`.
 * @param {(stored: Tree, given: Tree) => void | "forget"} change
 * @param {Map<string, Blob>} newPhotos
 */
export const changeTrees = (trees, change, newPhotos = new Map(), mayCreate = false) =>
  write((of) => {
    newPhotos.forEach((photo, id) => of("photos").put(photo, id));
    return Promise.all(trees.map(async (given) => {
      /** @type {Tree | undefined} */
      const stored = await answer(of("trees").get(given.id));
      if (!stored && !mayCreate) return given;
      const tree = stored ?? { ...given, photos: [] };
      const before = tree.photos.map((photo) => photo.id);
      const isForgotten = change(tree, given) === "forget";
      for (const id of before.filter((id) => isForgotten || !tree.photos.some((photo) => photo.id === id))) {
        of("photos").delete(id);
        of("looks").delete(id);
      }
      if (isForgotten) of("trees").delete(tree.id);
      else of("trees").put(tree, tree.id);
      return tree;
    }));
  });

/** @param {string} id @param {Look} look */
export const keepLook = (id, look) =>
  write(async (of) => (await answer(of("photos").count(id))) && of("looks").put(look, id), "relaxed");

/** @param {Settings} settings */
export const keepSettings = (settings) => write((of) => of("settings").put(settings, "settings"));
