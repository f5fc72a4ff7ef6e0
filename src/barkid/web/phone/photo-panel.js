// A tree's photos. Each has its file's name, its own answer, and what to do better.

import { barkBox, WHOLE } from "../shared/bark-box.js";
import { button, h, percent } from "../shared/dom.js";
import { openViewer } from "../shared/photo-viewer.js";
import { Store } from "../shared/store.js";
import { activeModel, answers } from "./answers.js";
import * as database from "./database.js";
import { argmax, bySpecies } from "./decision.js";
import { removePhoto, unsavedPhoto } from "./edits.js";
import { evidenceMap } from "./evidence-map.js";
import { small } from "./parts.js";

/** @type {Record<string, string>} */
const HINTS = {
  "too dark": "Too dark. Retake on the lit side.",
  "too bright": "Too bright. Retake in shade.",
  "out of focus": "Out of focus. Step back and retake.",
  "motion blur": "Shaken. Hold still and retake.",
  "colour is missing": "No colour. Turn off filters.",
};

export const photoView = new Store({ showsEvidence: false });

/** @param {Tree} tree */
export function photoPanel(tree) {
  const { showsEvidence } = photoView.state;
  const toggle = () => photoView.update({ showsEvidence: !showsEvidence });
  return [
    h("div", { className: "photos" }, tree.photos.map((_, index) => photoCard(tree, index))),
    tree.photos.some(({ id }) => evidenceOf(answers.lookAt(id))) &&
      h("button", { type: "button", className: "evidence", ariaPressed: String(showsEvidence), onclick: toggle },
        "Show the evidence", showsEvidence && small("Orange speaks for a photo's best guess.")),
  ];
}

/** @param {Look | undefined} look */
const evidenceOf = (look) => (look?.status === "unfamiliar" ? undefined : look?.evidence);

/** @param {Tree} tree @param {number} index */
const titleOf = (tree, index) => tree.photos[index].name ?? `Photo ${index + 1}`;

/** @param {Tree} tree @param {number} index */
function photoCard(tree, index) {
  const { id } = tree.photos[index];
  const [look, title] = [answers.lookAt(id), titleOf(tree, index)];
  const evidence = photoView.state.showsEvidence && evidenceOf(look);
  const remove = () => confirm(`Remove this photo (${title})?`) && removePhoto(tree.id, id);
  return h("figure", { key: id },
    h("button", { type: "button", className: evidence ? "picture mapped" : "picture", ariaLabel: `Enlarge ${title}`, onclick: () => enlarge(tree, index) },
      look?.thumbnail && h("img", { src: look.thumbnail, alt: "", draggable: false }),
      evidence && evidenceMap(evidence, look?.bark ?? WHOLE),
      barkBox(look?.bark)),
    h("button", { type: "button", className: "remove", ariaLabel: "Remove this photo", onclick: remove }, "✕"),
    h("figcaption", {},
      h("p", { className: "file-name", title }, title),
      h("p", { className: `own-answer ${look?.status ?? ""}` }, look ? ownAnswer(look) : progressOf(tree.id, id)),
      look?.error && small(look.error),
      look?.bark === null && h("p", { className: "fault" }, "Move closer to the trunk."),
      look?.warnings.map((warning) => h("p", { className: "fault" }, HINTS[warning] ?? warning))),
    look?.error && button("Look again", () => answers.lookAgain(tree.id, id)));
}

/** @param {string} treeId @param {string} photoId */
function progressOf(treeId, photoId) {
  const change = unsavedPhoto(treeId, photoId);
  if (change) return change.failure ? "Not saved" : "Saving…";
  return answers.state.trouble ? "Saved, and waiting to be read" : "Saved. Looking…";
}

/** @param {Look} look */
function ownAnswer(look) {
  const model = activeModel();
  if (look.error) return "Saved, but not read";
  if (!model || !look.probabilities) return "";
  if (!look.bark) return "No bark found";
  const shares = bySpecies(look.probabilities, model.species_of_label);
  const best = argmax(shares);
  if (look.status === "unfamiliar") return `Unfamiliar. Closest match only: ${model.species[best]}`;
  return `${look.status === "identified" ? "" : "Perhaps "}${model.species[best]}, ${percent(shares[best])}`;
}

/** @param {Tree} tree @param {number} first */
function enlarge(tree, first) {
  openViewer(tree.photos.map(({ id }, index) => {
    const look = answers.lookAt(id);
    return { title: titleOf(tree, index), note: look && ownAnswer(look), thumbnail: look?.thumbnail, bark: look?.bark, original: () => database.get("photos", id) };
  }), first);
}
