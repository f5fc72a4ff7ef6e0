// One tree: its photos, its name and its measurements. Every change is saved at once.

import { button, h } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { notices } from "./alerts.js";
import { deleteTree, setField } from "./edits.js";
import { intake } from "./intake.js";
import { filePicker, heading, link, screen, small, warning, withText } from "./parts.js";
import { photoPanel } from "./photo-panel.js";
import { isAndroid } from "./platform.js";
import { positionBadge, positionPanel } from "./position-panel.js";
import { hasWrongDiameter, WIDEST_CM } from "./record.js";
import { NEW_TREE } from "./route.js";
import { speciesPanel } from "./species-panel.js";
import { survey } from "./survey.js";

// Android's photo picker strips a photo's position. Its file picker, which opens if any file may be chosen, need not.
const GALLERY_ACCEPTS = isAndroid ? undefined : "image/*,.heic,.heif,.dng";

/** @param {string} id */
export function treeScreen(id) {
  const tree = survey.tree(id);
  if (!tree) return goneScreen();
  const open = (/** @type {string} */ picker) => () => document.getElementById(picker)?.click();
  return screen(id, [
    heading(say("tree.title", { number: tree.number }), positionBadge(tree), link(say("allTrees"), "#")),
    notices(),
    h("section", { className: "photo-column" },
      photoPanel(tree),
      button(say("drop.treeHint"), open("gallery"), "drop-hint")),
    h("section", { className: "record-column" },
      speciesPanel(tree),
      measurements(tree),
      positionPanel(tree),
      !survey.isDraft(id) && button(say("tree.delete"), () => discard(tree), "danger")),
    filePicker("camera", { accept: "image/*", capture: "environment" }, (files) => intake.add(id, files, true)),
    filePicker("gallery", { accept: GALLERY_ACCEPTS, multiple: true }, (files) => intake.add(id, files, false)),
  ], [
    button(say("tree.gallery"), open("gallery")),
    button(say("tree.camera"), open("camera"), "primary camera"),
    link(say("tree.next"), NEW_TREE),
  ], "wide tree");
}

/** @param {Tree} tree */
function measurements(tree) {
  /** @param {string} label @param {"plot" | "tag" | "diameter" | "notes"} name */
  const field = (label, name, properties = {}, tag = "input") =>
    h("label", {}, label, h(tag, { value: tree[name], autocomplete: "off", oninput: withText((text) => setField(tree.id, name, text)), ...properties }));
  const isWrong = hasWrongDiameter(tree);
  return h("section", {},
    h("div", { className: "row fields" },
      field(say("tree.plot"), "plot"),
      field(say("tree.tag"), "tag"),
      field(say("tree.diameter"), "diameter", { inputMode: "decimal", ariaInvalid: String(isWrong) })),
    isWrong && warning(say("tree.wrongDiameter"), small(say("tree.wrongDiameterDetail", { widest: WIDEST_CM }))),
    field(say("tree.notes"), "notes", { rows: 3 }, "textarea"));
}

/** @param {Tree} tree */
function discard(tree) {
  const question = say("tree.deleteQuestion", { number: tree.number });
  if (!confirm(tree.wasPacked ? `${question} ${say("tree.deleteExported")}` : question)) return;
  deleteTree(tree.id);
  location.replace("#");
}

const goneScreen = () =>
  screen("gone", [
    heading(say("tree.gone")),
    notices(),
    h("p", {}, say("tree.goneDetail")),
  ], [link(say("allTrees"), "#"), link(say("newTree"), NEW_TREE, "primary")]);
