// A tree's photos: small, large, and in the viewer.

import { alignBox, barkBox } from "../shared/bark-box.js";
import { h } from "../shared/dom.js";
import { openViewer } from "../shared/photo-viewer.js";

/** @import {Studio} from "./studio.js" */
/** @import {Photo, Tree} from "./types.js" */

/** @param {Studio} studio @param {Photo} photo @param {"small" | "large" | "full"} size */
const addressOf = (studio, photo, size) => `${studio.address}/photos/${photo.id}/${size}?${photo.version}`;

/** @param {Studio} studio @param {Tree} tree */
export function viewPhotos(studio, tree, index = 0) {
  const photos = tree.photos.map((photo) => ({
    thumbnail: photo.is_read ? addressOf(studio, photo, "small") : null,
    original: addressOf(studio, photo, "full"),
    title: photo.name,
    note: photo.warnings.join(", "),
    bark: photo.bark,
  }));
  if (photos.length) openViewer(photos, index);
}

/** @param {Studio} studio @param {Photo | undefined} photo */
export const thumbnail = (studio, photo) =>
  photo?.is_read
    ? h("img", { key: photo.id, className: "thumbnail", src: addressOf(studio, photo, "small"), alt: photo.name, loading: "lazy", draggable: false })
    : h("span", { className: "thumbnail blank" }, photo ? photo.name : "No photo");

/** The photo that shows a tree best. @param {Tree} tree */
export const coverOf = ({ photos }) => photos.find((it) => it.bark && !it.warnings.length) ?? photos.find((it) => it.is_read) ?? photos[0];

/** A thumbnail that opens the viewer. @param {Studio} studio @param {Tree} tree */
export function photoButton(studio, tree, photo = coverOf(tree)) {
  const title = photo ? [photo.name, ...photo.warnings].join(": ") : "";
  const onclick = () => viewPhotos(studio, tree, tree.photos.indexOf(photo));
  return h("button", { type: "button", className: photo?.warnings.length ? "photo warned" : "photo", title, disabled: !photo, onclick }, thumbnail(studio, photo));
}

/** Which of its photos is shown large. @param {Studio} studio @param {Tree} tree */
export const shownPhoto = (studio, tree) => studio.kept(`photo of ${tree.id}`, () => ({ index: Math.max(0, tree.photos.indexOf(coverOf(tree))) }));

/** @param {Studio} studio @param {Tree} tree @param {number} index */
export function showPhoto(studio, tree, index) {
  shownPhoto(studio, tree).index = (index + tree.photos.length) % tree.photos.length;
  studio.update();
}

/** One photo large, over a strip of them all. @param {Studio} studio @param {Tree} tree */
export function photoStage(studio, tree) {
  const index = Math.min(shownPhoto(studio, tree).index, tree.photos.length - 1);
  const photo = tree.photos[index];
  if (!photo) return h("div", { className: "stage blank" }, "This tree has no photo.");
  // The thumbnail lies beneath for the wait, and takes the place of a photo whose file has gone.
  const small = addressOf(studio, photo, "small");
  const style = { "background-image": photo.is_read ? `url("${small}")` : "" };
  /** @param {Event} event */
  function onerror(event) {
    const image = /** @type {HTMLImageElement} */ (event.currentTarget);
    if (photo.is_read && !image.src.endsWith(small)) image.src = small;
  }
  return [
    h("button", { type: "button", className: "stage", style, ariaLabel: `Enlarge ${photo.name}`, onclick: () => viewPhotos(studio, tree, index) },
      h("img", { key: photo.id, src: addressOf(studio, photo, "large"), alt: "", onload: alignBox, onerror, draggable: false }),
      barkBox(photo.bark, { key: `box ${photo.id}` })),
    h("div", { className: "strip", "data-repeats": "" }, tree.photos.map((it, at) =>
      h("button", { key: it.id, type: "button", className: "photo", ariaPressed: String(at === index), title: it.name, onclick: () => showPhoto(studio, tree, at) }, thumbnail(studio, it)))),
  ];
}

/** The keys of a screen that has a `photoStage`. @param {Studio} studio @param {Tree} tree @param {KeyboardEvent} event */
export function photoKey(studio, tree, { key }) {
  const { index } = shownPhoto(studio, tree);
  if (key === " ") return () => viewPhotos(studio, tree, index);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  return step && tree.photos.length ? () => showPhoto(studio, tree, index + step) : null;
}
