// One tree: its photos, its name and its measurements. Every change is saved at once.

import { button, fill, h, heading, link, small } from "./dom.js";
import { lookOf } from "./looking.js";
import { photoCard } from "./photo-card.js";
import { positionPanel } from "./position-panel.js";
import { speciesPanel } from "./species-panel.js";
import * as store from "./store.js";
import { addPhoto, deleteTree, nextTree, removePhoto, setField, uuid } from "./trees.js";

// The camera button opens a file picker on some devices, so the file must be new as well.
const JUST_TAKEN_MS = 120_000;

/** @param {Context} context @param {string} id */
export async function treeScreen(context, id) {
  const stored = await store.get("trees", id);
  const tree = stored ?? nextTree(id, await store.allTrees(), context.settings);
  if (tree.deleted) location.replace("#");
  const looks = /** @type {Map<string, Look>} */ (new Map());
  const [species, position] = [speciesPanel(context, tree), positionPanel(context, tree)];
  const photos = h("section", { className: "photos" });
  const evidence = h("button", { onclick: toggleEvidence }, "Show the evidence", small("Orange speaks for a photo's best guess."));

  function toggleEvidence() {
    evidence.ariaPressed = String(photos.classList.toggle("with-evidence"));
  }

  function draw() {
    fill(photos, ...tree.photos.map((photo) => photoCard(looks.get(photo.id), () => remove(photo.id), () => look(photo.id, true))));
    evidence.hidden = !photos.querySelector("canvas");
    species.update(tree.photos.map((photo) => looks.get(photo.id)));
  }

  /** @param {string} photo */
  async function look(photo, afresh = false) {
    looks.set(photo, await lookOf(photo, context, afresh));
    draw();
  }

  function lookAtNew() {
    draw();
    for (const photo of tree.photos) if (!looks.has(photo.id)) look(photo.id);
  }

  /** @param {string} photo */
  async function remove(photo) {
    if (confirm("Remove this photo?")) await removePhoto(tree, photo).then(draw);
  }

  /** @param {boolean} isCamera */
  function picker(isCamera) {
    const input = h("input", { type: "file", accept: "image/*", multiple: !isCamera, hidden: true, id: isCamera ? "camera" : "gallery" });
    if (isCamera) input.setAttribute("capture", "environment");
    input.onchange = async () => {
      const files = [...(input.files ?? [])];
      const isHere = isCamera && files.every((file) => Math.abs(Date.now() - file.lastModified) < JUST_TAKEN_MS);
      input.value = "";
      for (const file of files) await addPhoto(tree, file, isHere);
      if (files.length && isHere && context.settings.gps) position.locate();
      lookAtNew();
    };
    return input;
  }

  /** @param {string} label @param {"plot" | "tag" | "diameter" | "notes"} name */
  function field(label, name, inputMode = "text") {
    const input = h("input", { value: tree[name], inputMode, autocomplete: "off", oninput: () => setField(tree, name, input.value) });
    return h("label", {}, label, input);
  }

  async function discard() {
    if (!confirm("Delete this tree and its photos?")) return;
    location.replace("#");
    await deleteTree(tree);
    dispatchEvent(new Event("hashchange"));
  }

  const [camera, gallery] = [picker(true), picker(false)];
  lookAtNew();
  return [
    h("main", {},
      heading(`Tree ${tree.number}`, link("All trees", "#")),
      photos, species.element, evidence,
      h("div", { className: "row" }, field("Plot", "plot"), field("Diameter, cm", "diameter", "decimal")),
      h("div", { className: "row" }, field("Tag", "tag"), field("Notes", "notes")), position.element,
      button("Delete this tree", discard, "danger"), camera, gallery),
    h("nav", {}, button("Gallery", () => gallery.click()), button("Camera", () => camera.click(), "primary"), link("Next tree", `#tree/${uuid()}`)),
  ];
}
