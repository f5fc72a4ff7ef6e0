// The model's answer for a tree, and the name that the person gives it.

import { button, count, h } from "../shared/dom.js";
import { speciesPicker } from "../shared/species-picker.js";
import { modelTrouble } from "./alerts.js";
import { activeModel, answers } from "./answers.js";
import { setField, unsavedPhoto } from "./edits.js";
import { confirmName, knownNames } from "./known-names.js";
import { small } from "./parts.js";

const SHORTLIST = 3;
// Nobody scrolls through more, and drawing a whole flora would slow every tap.
const LONGEST_LIST = 500;

/** @typedef {{verdict: Verdict | null | undefined, photos: number, waiting: number}} Opinion The verdict is undefined until it is ready. */

/** @param {Tree} tree */
export function speciesPanel(tree) {
  const [model, names] = [activeModel(), knownNames()];
  const opinion = model && opinionOf(tree);
  const isTooLong = names.all.length > LONGEST_LIST;
  const offersList = !model && !tree.confirmed;
  const removeName = () => confirm(`Take the name ${tree.confirmed} off this tree?`) && setField(tree.id, "confirmed", "");
  return h("section", {},
    (tree.confirmed || opinion) && h("div", { ariaLive: "polite" }, tree.confirmed ? confirmedBanner(tree, opinion) : opinion && modelBanner(opinion)),
    modelTrouble(),
    speciesPicker({
      key: tree.id,
      names,
      chosen: tree.confirmed,
      typed: tree.typed,
      label: model ? "Another species" : "Species",
      shortlist: model && opinion ? shortlistOf(opinion, model) : [],
      offered: offersList && !isTooLong ? names.all : [],
      onType: (text) => {
        setField(tree.id, "typed", text);
        if (text) reveal(".picker input");
      },
      onChoose: (species) => confirmName(tree.id, species),
      onDone: () => reveal(".answer"),
    }),
    offersList && isTooLong && small(`Type a few letters to search ${count(names.all.length, "name")}.`),
    tree.confirmed && button("Take the name off", removeName, "quiet"));
}

/** @param {string} selector */
const reveal = (selector) => document.querySelector(selector)?.scrollIntoView({ block: "nearest" });

/** An answer from only some of the photos could change under the person's thumb. @param {Tree} tree @returns {Opinion} */
function opinionOf(tree) {
  const photos = tree.photos.filter(({ id }) => !unsavedPhoto(tree.id, id)?.failure);
  const looks = answers.looksOf(tree);
  const waiting = photos.length - looks.length;
  return { verdict: waiting ? undefined : answers.verdictOf(looks), photos: photos.length, waiting };
}

/** @param {Opinion} opinion @param {Model} model */
function shortlistOf({ verdict }, model) {
  if (!verdict?.hasBark) return [];
  const all = verdict.probabilities.map((probability, at) => ({ species: model.species[at], probability }));
  const best = all.sort((a, b) => b.probability - a.probability).slice(0, SHORTLIST);
  return verdict.status === "unfamiliar" ? best.map(({ species }) => ({ species, probability: null })) : best;
}

/** @param {string} kind @param {string} title @param {string} detail */
const banner = (kind, title, detail) => h("div", { className: `answer ${kind}` }, h("h2", {}, title), small(detail));

/** The person's name is the record, so it takes the place of the model's. @param {Tree} tree @param {Opinion | null} opinion */
function confirmedBanner({ confirmed }, opinion) {
  const guess = opinion?.verdict?.status === "identified" && opinion.verdict.best;
  const remark = guess ? (guess === confirmed ? "The model agrees." : `The model said ${guess}.`) : "You gave it this name.";
  const isLooking = opinion && opinion.verdict === undefined && !answers.state.trouble;
  return banner("confirmed", `Confirmed: ${confirmed}`, isLooking ? "Looking…" : remark);
}

/** @param {Opinion} opinion */
function modelBanner({ verdict, photos, waiting }) {
  if (waiting && answers.state.trouble) return banner("", "No answer yet", `${waiting} of ${count(photos, "photo")} not read yet.`);
  if (verdict === undefined) return banner("", answers.state.trouble ? "No answer yet" : "Looking…", "");
  if (!photos) return banner("", "Take a few photos", "Fill the frame with bark, from 20 to 60 cm, on different sides.");
  if (!verdict) return banner("", "No answer", "No photo could be read here. They are saved, and barkid can try them from the export.");
  const basis = verdict.photosRead < photos ? `From ${verdict.photosRead} of ${photos} photos. ` : "";
  if (!verdict.hasBark) return banner("unfamiliar", "No bark found", `${basis}Move closer, so that the trunk fills most of the frame.`);
  if (verdict.status === "identified") return banner("identified", `Identified: ${verdict.best}`, `${basis}Tap its name below if you agree.`);
  if (verdict.status === "unfamiliar") return banner("unfamiliar", "Unfamiliar", `${basis}Not a bark that this model knows. Type the name if you know it.`);
  const doubt = verdict.disagreement ? "The photos disagree." : "It may be one of these.";
  return banner("uncertain", "Not sure", `${basis}${doubt} Take another photo, or choose.`);
}
