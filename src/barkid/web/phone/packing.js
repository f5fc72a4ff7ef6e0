// Trees as zips of photos and a table. barkid.inventory.readers.field_app reads them.

import { csvText } from "../shared/csv.js";
import * as database from "./database.js";
import { diameterCm, hasWrongDiameter, localTime, uuid } from "./record.js";
import { zip } from "./zip.js";

const FORMAT = 1;
const PART_BYTES = 250e6;
const PART_PHOTOS = 20_000;

/** @param {Tree[]} trees */
export const bytesOf = (trees) => trees.flatMap((tree) => tree.photos).reduce((sum, photo) => sum + photo.size, 0);

/** Each part holds whole trees. @param {Tree[]} trees */
export function inParts(trees) {
  const parts = /** @type {Tree[][]} */ ([]);
  let bytes = Infinity, photos = 0;
  for (const tree of trees) {
    bytes += bytesOf([tree]);
    photos += tree.photos.length;
    if (bytes > PART_BYTES || photos > PART_PHOTOS) {
      parts.push([]);
      [bytes, photos] = [bytesOf([tree]), tree.photos.length];
    }
    parts[parts.length - 1].push(tree);
  }
  return parts;
}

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
  diameter_cm: diameterCm(tree),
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
  app_model_id: tree.answer?.modelId,
  app_refused_diameter: hasWrongDiameter(tree) ? tree.diameter : "",
  revision: tree.revision,
  deleted: tree.deleted ? "yes" : "",
  format: FORMAT,
});

/** @param {Tree[]} trees @param {number} part */
export async function pack(trees, part) {
  const rows = trees.flatMap((tree) =>
    tree.photos.length ? tree.photos.map((photo) => rowOf(tree, pathOf(tree, photo))) : [rowOf(tree, "")]);
  const table = csvText([Object.keys(rows[0]), ...rows.map(Object.values)]);
  // With the random letters, no export replaces another, even if they are unzipped into one folder.
  const stamp = `${localTime().slice(0, 16).replace("T", "-").replace(":", "")}-${uuid().slice(0, 6)}-part${part}`;
  const files = /** @type {[string, Blob][]} */ ([[`barkid-trees-${stamp}.csv`, new Blob([table])]]);
  const unreadable = /** @type {Set<Tree>} */ (new Set());
  for (const tree of trees) {
    for (const photo of tree.photos) {
      // One photo that the browser has lost must not keep the others on the phone.
      const content = await database.get("photos", photo.id).catch(() => undefined);
      if (content && (await content.slice(-1).arrayBuffer().catch(() => null))) files.push([pathOf(tree, photo), content]);
      else unreadable.add(tree);
    }
  }
  return { file: new File([await zip(files)], `barkid-${stamp}.zip`, { type: "application/zip" }), unreadable: [...unreadable] };
}
