// All of a tree's photos, each with its own answer and the warnings that are about it.

import { alignBox, barkBox } from "../shared/bark-box.js";
import { h } from "../shared/dom.js";
import { inWords, metresFrom } from "../shared/geometry.js";
import { openViewer } from "../shared/photo-viewer.js";

/** @import {Page, Photo, Tree} from "./types.js" */

// Of photos that are over 100 m apart, one at least is this far from any point.
const FAR_METRES = 50;
const MOST_SHARERS = 3;

/** @param {Page} page @param {Tree} tree */
export function photoGrid(page, tree) {
  return h("div", { className: "photo-grid" }, tree.photos.map((photo, index) => {
    const [name, warnings] = [photo.path.split("/").at(-1), warningsOf(page, tree, photo)];
    return h("figure", { className: warnings.length ? "warned" : "" },
      photo.thumbnail
        ? h("button", { ariaLabel: `Enlarge ${name}`, onclick: () => viewPhotos(page, tree, index) },
          h("img", { src: photo.thumbnail, alt: "", onload: alignBox }), barkBox(photo.bark))
        : h("div", { className: "no-picture" }, "No picture"),
      h("figcaption", { title: photo.path }, name, warnings.map((warning) => h("span", { className: "warning" }, warning))));
  }));
}

/** @param {Page} page @param {Tree} tree @param {number} index */
export function viewPhotos(page, tree, index) {
  if (!tree.photos.length) return;
  const photos = tree.photos.map((photo) => ({
    thumbnail: photo.thumbnail,
    // With ./ in front, no path can name another host.
    original: photo.thumbnail && `./${photo.path.split("/").map(encodeURIComponent).join("/")}`,
    title: photo.path,
    bark: photo.bark,
    note: [...new Set([answerOf(photo), ...warningsOf(page, tree, photo)])].filter(Boolean).join("; "),
  }));
  openViewer(photos, index);
}

/** @param {Photo} photo */
function answerOf({ best, status, bark }) {
  if (status === "unfamiliar") return bark ? "unfamiliar" : "no bark found";
  return best ? `looks like ${best}` : "";
}

/** @param {Page} page @param {Tree} tree @param {Photo} photo */
function warningsOf({ decisions }, tree, photo) {
  const isOddOneOut = tree.status === "unfamiliar" ? !photo.bark && tree.candidates.length > 0 : photo.best !== tree.candidates[0]?.species;
  const metres = tree.doubts.includes("distance") && tree.position && photo.position ? Math.hypot(...metresFrom(tree.position, photo.position)) : 0;
  const sharers = (decisions.matcher.treesOfPhoto.get(photo.id ?? "") ?? []).filter((other) => other !== tree);
  const sharerNames = sharers.slice(0, MOST_SHARERS).map(({ name }) => name).join(", ") + (sharers.length > MOST_SHARERS ? " and more" : "");
  return [
    isOddOneOut ? answerOf(photo) : "",
    ...photo.warnings,
    metres > FAR_METRES ? `taken ${inWords(metres)} away` : "",
    sharerNames && `also in tree ${sharerNames}`,
  ].filter(Boolean);
}
