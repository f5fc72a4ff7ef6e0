// Putting a tree's row in the table together with the browser's decision about it.
//
// A decision remembers what each table said of its tree. A table that says the same again is old
// news, and the decision stands. A table that says something else was edited, or is someone else's:
// then the newer of the two stands, and the other is shown as a rival.

/** @import {Copy, Decision, Standing, Survey, Tree} from "./types.js" */
/** The table's word on a tree. @typedef {{name: string, at: number, decidedAt: number, isReview: boolean}} Row */
/** @typedef {(a: string, b: string) => boolean} IsSame */

/** @param {Survey} survey @param {Tree} tree @returns {Row} */
export function rowOf({ table }, tree) {
  // A spreadsheet may have rewritten the time, and browsers guess differently at other forms.
  const isIso = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(tree.confirmedAt);
  const decidedAt = (isIso && Date.parse(tree.confirmedAt)) || 0;
  return { name: tree.confirmed, at: table.modifiedAt, decidedAt, isReview: table.isReview };
}

/** @param {Row} row @param {Decision | undefined} decision @param {IsSame} isSame @returns {Standing} */
export function standingOf(row, decision, isSame) {
  const neverHadName = !decision?.name && !decision?.copies.some((copy) => copy.name);
  if (!decision || (neverHadName && row.name)) return { name: row.name, at: row.decidedAt, rivals: [], isDecided: false };

  const decided = { name: decision.name, at: neverHadName ? 0 : decision.at, rivals: [], isDecided: true };
  if (isSame(row.name, decision.name) || isOldNews(row, decision, isSame)) return decided;

  // A name changed by hand keeps the confirmed_at that it was downloaded with, so only the file can date it.
  const download = downloadOf(row, decision);
  const at = download || !row.name || !row.decidedAt ? row.at : row.decidedAt;
  const isTableNewer = at > decision.at || download?.decidedAt === decision.at;
  return isTableNewer
    ? { name: row.name, at, rivals: [{ name: decision.name, source: "browser" }], isDecided: false }
    : { ...decided, rivals: [{ name: row.name, source: "table" }] };
}

/** The download that the row came from. @param {Row} row @param {Decision} decision */
const downloadOf = (row, decision) => decision.copies.findLast((copy) => copy.decidedAt && copy.decidedAt === row.decidedAt);

/** @param {Row} row @param {Decision} decision @param {IsSame} isSame */
function isOldNews(row, decision, isSame) {
  if (!row.at || hasCopyOf(row, decision)) return true;
  // Only a saved review can have come from a download.
  const copies = decision.copies.filter((copy) => copy.kind === "table" || row.isReview);
  const source = downloadOf(row, decision) ?? copies.findLast((copy) => copy.at <= row.at);
  return source ? isSame(source.name, row.name) : !row.name || isSame(copies[0]?.name ?? "", row.name);
}

/** @param {Row} row @param {Decision} decision */
const hasCopyOf = (row, decision) => decision.copies.some((copy) => copy.kind === "table" && copy.at === row.at && copy.name === row.name);

/** @param {Decision} decision @param {Row} row @returns {Copy[]} Its copies, this row among them. */
export function withRow(decision, row) {
  if (hasCopyOf(row, decision)) return decision.copies;
  const copy = /** @type {Copy} */ ({ kind: "table", name: row.name, at: row.at });
  return [...decision.copies, copy].sort((a, b) => a.at - b.at);
}

/** Whether the newest table known to be on the disk lacks the decision. @param {Decision} decision @param {IsSame} isSame */
export function isUnsaved({ name, copies }, isSame) {
  // A table that never had names says nothing of the saved review, which still holds the one removed.
  const isRemovalUnsaved = !name && Boolean(copies.findLast((copy) => copy.kind === "saved")?.name);
  return isRemovalUnsaved || !isSame(copies.findLast((copy) => copy.kind !== "download")?.name ?? "", name);
}
