// A tree's photos. Each has its file's name, its own answer, and what to do better.

import { barkBox, isPart, WHOLE } from "../shared/bark-box.js";
import { button, h, percent } from "../shared/dom.js";
import { openViewer } from "../shared/photo-viewer.js";
import { Store } from "../shared/store.js";
import { say, sayIfKnown } from "../shared/words.js";
import { activeModel, answers } from "./answers.js";
import * as database from "./database.js";
import { argmax, bySpecies } from "./decision.js";
import { removePhoto, unsavedPhoto } from "./edits.js";
import { evidenceMap } from "./evidence-map.js";
import { small } from "./parts.js";
import { barkShare } from "./verdict.js";

// Of the photo's area: half its width and half its height.
const LEAST_BARK_SHARE = 0.25;

export const photoView = new Store({ showsEvidence: false });

/** @param {Tree} tree */
export function photoPanel(tree) {
  const { showsEvidence } = photoView.state;
  const toggle = () => photoView.update({ showsEvidence: !showsEvidence });
  return [
    h("div", { className: "photos" }, tree.photos.map((_, index) => photoCard(tree, index))),
    tree.photos.some(({ id }) => evidenceOf(answers.lookAt(id))) &&
      h("button", { type: "button", className: "evidence", ariaPressed: String(showsEvidence), onclick: toggle },
        say("photo.evidence"), showsEvidence && small(say("photo.evidenceDetail"))),
  ];
}

/** @param {Look | undefined} look */
const evidenceOf = (look) => (look?.status === "unfamiliar" ? undefined : look?.evidence);

/** @param {Tree} tree @param {number} index */
const titleOf = (tree, index) => tree.photos[index].name ?? say("photo.title", { number: index + 1 });

/** @param {Tree} tree @param {number} index */
function photoCard(tree, index) {
  const { id } = tree.photos[index];
  const [look, title] = [answers.lookAt(id), titleOf(tree, index)];
  const evidence = photoView.state.showsEvidence && evidenceOf(look);
  const classes = ["picture", evidence && "mapped", look?.bark && !isPart(look.bark) && "all-bark"];
  const remove = () => confirm(say("photo.removeQuestion", { title })) && removePhoto(tree.id, id);
  return h("figure", { key: id },
    h("button", { type: "button", className: classes.filter(Boolean).join(" "), ariaLabel: say("photo.enlarge", { title }), onclick: () => enlarge(tree, index) },
      look?.thumbnail && h("img", { src: look.thumbnail, alt: "", draggable: false }),
      evidence && evidenceMap(evidence, look?.bark ?? WHOLE),
      barkBox(look?.bark)),
    h("button", { type: "button", className: "remove", ariaLabel: say("photo.remove"), onclick: remove }, "✕"),
    h("figcaption", {},
      h("p", { className: "file-name", title }, title),
      h("p", { className: `own-answer ${look?.status ?? ""}` }, look ? ownAnswer(look) : progressOf(tree.id, id)),
      look?.error && small(sayIfKnown(look.error)),
      look?.bark !== undefined && barkShare(look) < LEAST_BARK_SHARE && h("p", { className: "fault" }, say("photo.moveCloser")),
      look?.warnings.map((warning) => h("p", { className: "fault" }, sayIfKnown(warning)))),
    look?.error && button(say("photo.lookAgain"), () => answers.lookAgain(tree.id, id)));
}

/** @param {string} treeId @param {string} photoId */
function progressOf(treeId, photoId) {
  const change = unsavedPhoto(treeId, photoId);
  if (change) return say(change.failure ? "photo.notSaved" : "photo.saving");
  return say(answers.state.trouble ? "photo.waiting" : "photo.looking");
}

/** @param {Look} look */
function ownAnswer(look) {
  const model = activeModel();
  if (look.error) return say("photo.notRead");
  if (look.bark === null) return say("answer.noBark");
  if (!model || !look.probabilities) return "";
  const shares = bySpecies(look.probabilities, model.species_of_label);
  const best = argmax(shares);
  const guess = { species: model.species[best], share: percent(shares[best]) };
  if (look.status === "unfamiliar") return say("photo.unfamiliar", guess);
  return say(look.status === "identified" ? "photo.identified" : "photo.uncertain", guess);
}

/** @param {Tree} tree @param {number} first */
function enlarge(tree, first) {
  openViewer(tree.photos.map(({ id }, index) => {
    const look = answers.lookAt(id);
    return { title: titleOf(tree, index), note: look && ownAnswer(look), thumbnail: look?.thumbnail, bark: look?.bark, original: () => database.get("photos", id) };
  }), first);
}
