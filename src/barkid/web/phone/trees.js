// What a person can do to a tree's record.

import { saveOrShow } from "./saving.js";
import * as store from "./store.js";

const ENDINGS = /\.(jpe?g|heic|heif|avif|png|webp|tiff?|bmp|gif|dng)$/i;

/** Unlike randomUUID, this works on a plain-HTTP address too. */
export function uuid() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 15) | 64;
  bytes[8] = (bytes[8] & 63) | 128;
  const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** By the phone's own clock, as 2026-03-14T09:15:00. */
export function localTime() {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** @param {string} id @param {number} number @returns {Tree} */
export const blankTree = (id, number) => ({
  id, number, createdAt: new Date().toISOString(),
  revision: 0, exportedRevision: 0, wasPacked: false, deleted: false,
  photos: [], confirmed: "", typed: "", tag: "", plot: "", diameter: "", notes: "", date: "",
  position: null, answer: null,
});

/** Not stored until something is entered. @param {string} id @param {Tree[]} earlier Newest first. @param {Settings} settings */
export const nextTree = (id, earlier, settings) => ({
  ...blankTree(id, Math.max(earlier[0]?.number ?? 0, settings.lastRemoved) + 1),
  plot: earlier.find((tree) => !tree.deleted)?.plot ?? "",
});

/** @param {Tree} tree */
export const needsExport = (tree) => tree.revision > tree.exportedRevision;

/**
 * `tree` is brought up to date, if the save succeeds.
 * @param {Tree} tree @param {string} what @param {(stored: Tree) => void} change
 * @param {() => Promise<Map<string, Blob>>} [newPhotos] @param {File} [file]
 */
function revise(tree, what, change, newPhotos, file) {
  const apply = (/** @type {Tree} */ stored) => {
    change(stored);
    stored.revision++;
  };
  const save = async () => Object.assign(tree, ...(await store.changeTrees([tree], apply, await newPhotos?.(), true)));
  return saveOrShow(`${tree.id}/${what}`, save, file);
}

/** @template {keyof Tree} K @param {Tree} tree @param {K} field @param {Tree[K]} value */
export const setField = (tree, field, value) => revise(tree, field, (stored) => (stored[field] = value));

/** @param {Tree} tree @param {File} file @param {boolean} isFromToday */
export function addPhoto(tree, file, isFromToday) {
  const ending = (ENDINGS.exec(file.name)?.[0] ?? ".jpg").toLowerCase();
  const entry = { id: uuid(), ending, size: file.size };
  const add = (/** @type {Tree} */ stored) => {
    stored.photos.push(entry);
    if (isFromToday) stored.date ||= localTime().slice(0, 10);
  };
  // A picked file is only a reference to the gallery, so its bytes are copied.
  const copy = async () => new Map([[entry.id, new Blob([await file.arrayBuffer()], { type: file.type })]]);
  return revise(tree, entry.id, add, copy, file);
}

/** @param {Tree} tree @param {string} id */
export const removePhoto = (tree, id) =>
  revise(tree, id, (stored) => (stored.photos = stored.photos.filter((photo) => photo.id !== id)));

/** The model's answer follows from the photos, so it is no new revision. @param {Tree} tree @param {Tree["answer"]} answer */
export async function noteAnswer(tree, answer) {
  if (JSON.stringify(answer) === JSON.stringify(tree.answer)) return;
  tree.answer = answer;
  await store.changeTrees([tree], (stored) => void (stored.answer = answer)).catch(() => {});
}

/** An exported tree leaves a mark, which takes it out of the merged exports too. @param {Tree} tree */
export const deleteTree = (tree) =>
  saveOrShow(`${tree.id}/deleted`, () =>
    store.changeTrees([tree], (stored) => {
      if (!stored.wasPacked) return "forget";
      const { id, number, revision } = stored;
      Object.assign(stored, blankTree(id, number), { revision: revision + 1, wasPacked: true, deleted: true });
    }));

/** @param {Tree[]} trees */
export const markPacked = (trees) =>
  saveOrShow("packed", () => store.changeTrees(trees, (stored) => void (stored.wasPacked = true)));

/** @param {Tree[]} trees As they were packed: a change made since then still needs an export. */
export const markExported = (trees) =>
  saveOrShow(`exported/${trees[0]?.id}`, () =>
    store.changeTrees(trees, (stored, packed) => void (stored.exportedRevision = packed.revision)));

/** It only deletes, so it works on a full disk. @param {Tree[]} trees As exported: one changed since then stays. */
export const forgetExported = (trees) =>
  saveOrShow("forget", () => store.changeTrees(trees, (stored, packed) => (stored.revision > packed.revision ? undefined : "forget")));
