// Trees as zips of photos and a table. barkid.datasets.field_exports reads them.

import * as store from "./store.js";
import { localTime, uuid } from "./trees.js";
import { zip } from "./zip.js";

const FORMAT = 1;
export const PART_BYTES = 250e6;
const PART_PHOTOS = 20_000;

/** @param {Tree[]} trees */
export const bytesOf = (trees) => trees.flatMap((tree) => tree.photos).reduce((sum, photo) => sum + photo.size, 0);

/** Each part holds whole trees. @param {Tree[]} trees */
export function inParts(trees, mostBytes = PART_BYTES) {
  const parts = /** @type {Tree[][]} */ ([]);
  let bytes = Infinity, photos = 0;
  for (const tree of trees) {
    bytes += bytesOf([tree]);
    photos += tree.photos.length;
    if (bytes > mostBytes || photos > PART_PHOTOS) {
      parts.push([]);
      [bytes, photos] = [bytesOf([tree]), tree.photos.length];
    }
    parts[parts.length - 1].push(tree);
  }
  return parts;
}

/** As barkid.text.guard_cell: an apostrophe stops a spreadsheet from running the cell. @param {string} text */
export const guardCell = (text) =>
  /^('*\s*[=+\-@]|'*[\t\r])/.test(text) && !/^[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?$/.test(text) ? `'${text}` : text;

/** @param {Tree} tree @param {PhotoEntry} photo */
const pathOf = (tree, photo) => `photos/${tree.id}/${photo.id.slice(0, 8)}${photo.ending}`;

/** @param {Tree} tree @param {string} path */
const rowOf = (tree, path) => ({
  tree: tree.id,
  path,
  confirmed_species: tree.confirmed.trim(),
  typed_but_not_confirmed: tree.typed.trim(),
  tag: tree.tag,
  plot: tree.plot,
  diameter_cm: tree.diameter.trim().replace(/^(\d+),(\d+)$/, "$1.$2"),
  notes: tree.notes,
  latitude: tree.position?.latitude.toFixed(7),
  longitude: tree.position?.longitude.toFixed(7),
  gps_accuracy_m: tree.position?.accuracy.toFixed(1),
  date: tree.date,
  entered_at: tree.createdAt,
  app_number: tree.number,
  app_status: tree.answer?.status,
  app_species: tree.answer?.species,
  app_model: tree.answer?.model,
  revision: tree.revision,
  deleted: tree.deleted ? "yes" : "",
  format: FORMAT,
});

/** @param {Tree[]} trees @param {number} part */
export async function pack(trees, part) {
  const rows = trees.flatMap((tree) =>
    tree.photos.length ? tree.photos.map((photo) => rowOf(tree, pathOf(tree, photo))) : [rowOf(tree, "")]);
  const quoted = (/** @type {unknown} */ cell) => `"${guardCell(String(cell ?? "")).replaceAll('"', '""')}"`;
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.map(quoted).join(",")}\r\n`);
  // With the random letters, no export replaces another, even if they are unzipped into one folder.
  const stamp = `${localTime().slice(0, 16).replace("T", "-").replace(":", "")}-${uuid().slice(0, 6)}-part${part}`;
  const files = /** @type {[string, Blob][]} */ ([[`barkid-trees-${stamp}.csv`, new Blob(["\ufeff", lines.join("")])]]);
  const unreadable = [];
  for (const tree of trees) {
    for (const photo of tree.photos) {
      // One photo that the browser has lost must not keep the others on the phone.
      const content = await store.get("photos", photo.id).catch(() => undefined);
      if (content && (await content.slice(-1).arrayBuffer().catch(() => null))) files.push([pathOf(tree, photo), content]);
      else unreadable.push(tree);
    }
  }
  return { file: new File([await zip(files)], `barkid-${stamp}.zip`, { type: "application/zip" }), unreadable };
}
