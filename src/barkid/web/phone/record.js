// A tree's record, and what can be read from it.

import { isNoName } from "../shared/names.js";

export const WIDEST_CM = 1500;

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

/** @param {string} id @returns {Tree} */
export const blankTree = (id, number = 0, createdAt = new Date().toISOString()) => ({
  id, number, createdAt,
  revision: 0, exportedRevision: 0, wasPacked: false, deleted: false,
  photos: [], confirmed: "", typed: "", tag: "", plot: "", diameter: "", notes: "", date: "",
  position: null, answer: null,
});

/** @param {Iterable<Tree>} trees @param {Partial<Settings>} settings */
export const nextNumber = (trees, { lastRemoved = 0 }) =>
  [...trees].reduce((highest, tree) => Math.max(highest, tree.number), lastRemoved) + 1;

/** A plot carries over and a search is only a question, so neither says that there is a tree. @param {Tree} tree */
export const isEmpty = (tree) =>
  !tree.photos.length && !tree.position && ![tree.confirmed, tree.tag, tree.diameter, tree.notes].some((text) => text.trim());

/** An empty record is exported only to replace what an earlier export said of it. @param {Tree} tree */
export const isExportable = (tree) => tree.wasPacked || !isEmpty(tree);

/** @param {Tree} tree */
export const isExported = (tree) => tree.revision <= tree.exportedRevision;

/** @param {Tree} tree */
export const needsExport = (tree) => isExportable(tree) && !isExported(tree);

/** @param {Tree} tree */
export const lacksPosition = (tree) => !tree.position && !isEmpty(tree);

/** @param {Tree} tree */
export const photoIdsOf = (tree) => tree.photos.map((photo) => photo.id).join();

/** The app of barkid 0.1.0 let any text be confirmed, such as "?". @param {Tree} tree */
export const canTeach = (tree) => tree.photos.length > 0 && tree.confirmed !== "" && !isNoName(tree.confirmed);

/** Whether it was learned from the tree as that is now. @param {Pick<Example, "species" | "photos">} example @param {Tree} tree */
export const isExampleOf = ({ species, photos }, tree) => species === tree.confirmed && photos === photoIdsOf(tree);

/** The diameter as a spreadsheet needs it, or "" if what was typed is none. @param {Tree} tree */
export function diameterCm(tree) {
  const text = tree.diameter.trim().replace(/\p{Nd}/gu, asciiDigit).replace(/[,\u066b]/, ".");
  const isPossible = /^\d*\.?\d*$/.test(text) && Number(text) > 0 && Number(text) <= WIDEST_CM;
  return isPossible ? text.replace(/^\./, "0.").replace(/\.$/, "") : "";
}

/** @param {Tree} tree */
export const hasWrongDiameter = (tree) => tree.diameter.trim() !== "" && !diameterCm(tree);

/** A keyboard may type its own script's digits. Unicode keeps each set in order from zero. @param {string} digit */
function asciiDigit(digit) {
  const code = digit.codePointAt(0) ?? 0;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}
