// One tree: its photos, its name and its measurements. Every change is saved at once.

import { button, h } from "../shared/dom.js";
import { notices } from "./alerts.js";
import { deleteTree, setField } from "./edits.js";
import { intake } from "./intake.js";
import { heading, link, screen, small, warning, withText } from "./parts.js";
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
    heading(`Tree ${tree.number}`, positionBadge(tree), link("All trees", "#")),
    notices(),
    h("section", { className: "photo-column" },
      photoPanel(tree),
      button("Drop this tree's photos here, or click to choose them", open("gallery"), "drop-hint")),
    h("section", { className: "record-column" },
      speciesPanel(tree),
      measurements(tree),
      positionPanel(tree),
      !survey.isDraft(id) && button("Delete this tree", () => discard(tree), "danger")),
    filePicker(id, "camera", { accept: "image/*", capture: "environment" }),
    filePicker(id, "gallery", { accept: GALLERY_ACCEPTS, multiple: true }),
  ], [button("Gallery", open("gallery")), button("Camera", open("camera"), "primary camera"), link("Next tree", NEW_TREE)], "wide tree");
}

/** @param {string} treeId @param {"camera" | "gallery"} id @param {Record<string, unknown>} properties */
function filePicker(treeId, id, properties) {
  const onchange = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    const files = [...(input.files ?? [])];
    input.value = ""; // Or picking the same file again would be no change.
    intake.add(treeId, files, id === "camera");
  };
  return h("input", { type: "file", id, hidden: true, onchange, ...properties });
}

/** @param {Tree} tree */
function measurements(tree) {
  /** @param {string} label @param {"plot" | "tag" | "diameter" | "notes"} name */
  const field = (label, name, properties = {}, tag = "input") =>
    h("label", {}, label, h(tag, { value: tree[name], autocomplete: "off", oninput: withText((text) => setField(tree.id, name, text)), ...properties }));
  const isWrong = hasWrongDiameter(tree);
  return h("section", {},
    h("div", { className: "row fields" },
      field("Plot", "plot"),
      field("Tag", "tag"),
      field("Diameter, cm", "diameter", { inputMode: "decimal", ariaInvalid: String(isWrong) })),
    isWrong && warning("That is not a diameter", small(`Type a number above 0 and up to ${WIDEST_CM}, such as 31.5. Until then the tree has none.`)),
    field("Notes", "notes", { rows: 3 }, "textarea"));
}

/** @param {Tree} tree */
function discard(tree) {
  const afterExport = " An export holds it, so your next export will take it out of the survey on the laptop too." +
    " If you only need the space, cancel, and use “Remove exported trees” under Export.";
  if (!confirm(`Delete tree ${tree.number} and its photos?${tree.wasPacked ? afterExport : ""}`)) return;
  deleteTree(tree.id);
  location.replace("#");
}

const goneScreen = () =>
  screen("gone", [
    heading("This tree is not here"),
    notices(),
    h("p", {}, "It was deleted, or removed from this device after an export. To record another, start a new tree."),
  ], [link("All trees", "#"), link("New tree", NEW_TREE, "primary")]);
