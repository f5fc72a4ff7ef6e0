// Taking in photos: from the camera, from the gallery, or dropped on the page.

import { Store } from "../shared/store.js";
import { say } from "../shared/words.js";
import { addPhoto } from "./edits.js";
import { locating } from "./locating.js";
import { route } from "./route.js";
import { survey } from "./survey.js";

const ENDINGS = /\.(jpe?g|heic|heif|avif|png|webp|tiff?|bmp|gif|dng)$/i;
// The camera button opens a file picker on some devices, so the file must be new as well.
const JUST_TAKEN_MS = 120_000;

/** Pickers often don't know a photo's type, so only a file that is known to be something else is refused. @param {File} file */
const mayBePhoto = (file) => ENDINGS.test(file.name) || /^(image\/.*|application\/octet-stream|)$/.test(file.type);

/** @typedef {{isDragging: boolean, refused: string[]}} IntakeState */

/** @extends {Store<IntakeState>} */
class Intake extends Store {
  constructor() {
    super({ isDragging: false, refused: [] });
    route.addEventListener("leave", () => this.update({ refused: [] }));
  }

  /** @param {string} id @param {File[]} files @param {boolean} isFromCamera */
  add(id, files, isFromCamera) {
    const photos = files.filter(mayBePhoto);
    const isHere = isFromCamera && photos.every((file) => Math.abs(Date.now() - file.lastModified) < JUST_TAKEN_MS);
    for (const file of photos) addPhoto(id, file, (ENDINGS.exec(file.name)?.[0] ?? ".jpg").toLowerCase(), isHere);
    if (photos.length && isHere) locating.afterCameraPhoto(id);
    this.update({ refused: files.filter((file) => !mayBePhoto(file)).map((file) => say("drop.notPhoto", { file: file.name })) });
  }

  /** Left alone, a browser would leave the app to show what was dropped. */
  takeDrops() {
    let depth = 0;
    const hover = (/** @type {DragEvent} */ event, /** @type {number} */ step) => {
      depth = Math.max(0, depth + step);
      this.update({ isDragging: depth > 0 && holdsFiles(event) });
    };
    document.addEventListener("dragenter", (event) => hover(event, 1));
    document.addEventListener("dragleave", (event) => hover(event, -1));
    document.addEventListener("dragover", (event) => isTextForAField(event) || event.preventDefault());
    document.addEventListener("drop", (event) => {
      hover(event, -depth);
      if (isTextForAField(event)) return;
      event.preventDefault();
      this.#drop([...(event.dataTransfer?.items ?? [])]);
    });
  }

  /** @param {DataTransferItem[]} items */
  #drop(items) {
    const isFolder = (/** @type {DataTransferItem} */ item) => item.webkitGetAsEntry()?.isDirectory;
    const files = items.filter((item) => !isFolder(item)).flatMap((item) => item.getAsFile() ?? []);
    // A folder may hold many trees, and they must not become one.
    const folders = items.filter(isFolder).map((item) => say("drop.folder", { file: item.getAsFile()?.name ?? "" }));
    if (files.some(mayBePhoto) && !survey.tree(route.state.treeId)) route.openNewTree();
    this.add(route.state.treeId, files, false);
    this.update({ refused: [...folders, ...this.state.refused] });
  }
}

/** @param {DragEvent} event */
const holdsFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

/** @param {DragEvent} event */
const isTextForAField = (event) => !holdsFiles(event) && event.target instanceof Element && event.target.matches("input:read-write, textarea");

export const intake = new Intake();
