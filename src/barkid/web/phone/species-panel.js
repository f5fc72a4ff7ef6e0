// The model's answer for a tree, what the crew's own trees suggest, and the name that the person gives it.

import { button, h } from "../shared/dom.js";
import { speciesPicker } from "../shared/species-picker.js";
import { say } from "../shared/words.js";
import { modelTrouble } from "./alerts.js";
import { activeModel, answers } from "./answers.js";
import { setField, unsavedPhoto } from "./edits.js";
import { confirmName, knownNames, usualSpecies } from "./known-names.js";
import { learned } from "./learned.js";
import { small } from "./parts.js";
import { isEmptyModel } from "./setup.js";

/** @import {Listed} from "../shared/species-picker.js" */
/** @import {Suggestion} from "./learned.js" */

const SHORTLIST = 3;
const USUAL_SHOWN = 5;
// Nobody scrolls through more, and drawing a whole flora would slow every tap.
const LONGEST_LIST = 500;
// On BarkVN-50's validation photos, about one tree in a hundred is this like another species.
const LIKENESS_TO_QUESTION_THE_MODEL = 0.25;

/**
 * @typedef {object} Opinion
 * @property {Verdict | null | undefined} verdict Undefined until it is ready, and the suggestions too.
 * @property {Suggestion[]} suggestions
 * @property {number} photos
 * @property {number} waiting
 */

/** @param {Tree} tree */
export function speciesPanel(tree) {
  const [model, names] = [activeModel(), knownNames()];
  const opinion = model && opinionOf(tree);
  const offersList = (!model || isEmptyModel(model)) && !tree.confirmed;
  const isTooLong = names.all.length > LONGEST_LIST;
  const usual = tree.confirmed ? [] : names.all.slice(0, Math.min(USUAL_SHOWN, usualSpecies().length));
  const shortlist = model && opinion ? shortlistOf(opinion, model) : [];
  const removeName = () => confirm(say("name.takeOffQuestion", { species: tree.confirmed })) && setField(tree.id, "confirmed", "");
  return h("section", {},
    (tree.confirmed || opinion) && h("div", { ariaLive: "polite" }, tree.confirmed ? confirmedBanner(tree, opinion) : opinion && modelBanner(opinion, model)),
    modelTrouble(),
    speciesPicker({
      key: tree.id,
      names,
      chosen: tree.confirmed,
      typed: tree.typed,
      label: say(model && (shortlist.length || !isEmptyModel(model)) ? "name.another" : "picker.species"),
      shortlist,
      offered: offersList && !isTooLong ? names.all : usual,
      onType: (text) => {
        setField(tree.id, "typed", text);
        if (text) reveal(".picker input");
      },
      onChoose: (species) => confirmName(tree.id, species),
      onDone: () => reveal(".answer"),
    }),
    offersList && isTooLong && small(say("name.searchMany", { count: names.all.length })),
    tree.confirmed && button(say("name.takeOff"), removeName, "quiet"));
}

/** @param {string} selector */
const reveal = (selector) => document.querySelector(selector)?.scrollIntoView({ block: "nearest" });

/** An answer from only some of the photos could change under the person's thumb. @param {Tree} tree @returns {Opinion} */
function opinionOf(tree) {
  const photos = tree.photos.filter(({ id }) => !unsavedPhoto(tree.id, id)?.failure).length;
  const looks = answers.looksOf(tree);
  const waiting = photos - looks.length;
  const judged = waiting ? undefined : answers.judgementOf(looks);
  const suggestions = judged?.whitened ? learned.suggestionsFor(tree.id, judged.whitened) : [];
  return { verdict: suggestions && judged?.verdict, suggestions: suggestions ?? [], photos, waiting };
}

/** The model's best comes first if it knows the bark, then the crew's own trees, then the rest. @param {Opinion} opinion @param {Model} model */
function shortlistOf({ verdict, suggestions }, model) {
  if (!verdict?.hasBark) return [];
  const isFamiliar = verdict.status !== "unfamiliar";
  const all = verdict.probabilities.map((probability, at) => ({ species: model.species[at], probability }));
  const best = all.sort((a, b) => b.probability - a.probability).slice(0, SHORTLIST);
  const shown = suggestions.filter(({ species, likeness }) =>
    verdict.status !== "identified" || species === verdict.best || likeness >= LIKENESS_TO_QUESTION_THE_MODEL);
  const inOrder = [...best.slice(0, isFamiliar ? 1 : 0), ...shown, ...best].map(({ species }) => species);
  return [...new Set(inOrder)].map((species) => {
    const probability = isFamiliar ? (best.find((it) => it.species === species)?.probability ?? null) : null;
    const suggestion = shown.find((it) => it.species === species);
    return { species, probability, ...(suggestion && comparison(suggestion)) };
  });
}

/** @param {Suggestion} suggestion @returns {Partial<Listed>} */
const comparison = (suggestion) => ({
  picture: learned.pictureOf(suggestion) ?? "",
  note: say("answer.likeTree", { number: suggestion.example.number }),
});

/** @param {string} kind @param {string} title @param {(string | false)[]} details */
const banner = (kind, title, ...details) => h("div", { className: `answer ${kind}` }, h("h2", {}, title), small(details.filter(Boolean).join(" ")));

/** The person's name is the record, so it takes the place of the model's. @param {Tree} tree @param {Opinion | null} opinion */
function confirmedBanner(tree, opinion) {
  const title = say("answer.confirmed", { species: tree.confirmed });
  if (opinion && opinion.verdict === undefined && !answers.state.trouble) return banner("confirmed", title, say("answer.looking"));
  const guess = opinion?.verdict?.status === "identified" && opinion.verdict.best;
  const remark = !guess ? say("answer.yourName") : guess === tree.confirmed ? say("answer.agrees") : say("answer.modelSaid", { species: guess });
  const hasNoBark = opinion?.verdict?.hasBark === false;
  return banner("confirmed", title, remark, hasNoBark ? say("answer.notLearned") : opinion !== null && learned.has(tree) && say("answer.learned"));
}

/** @param {Opinion} opinion @param {Model} model */
function modelBanner({ verdict, suggestions, photos, waiting }, model) {
  const { trouble } = answers.state;
  if (waiting && trouble) return banner("", say("answer.notYet"), say("answer.waiting", { waiting, count: photos }));
  if (verdict === undefined) return banner("", say(trouble ? "answer.notYet" : "answer.looking"));
  if (!photos) return banner("", say("answer.takePhotos"), say("answer.takePhotosDetail"));
  if (!verdict) return banner("", say("answer.none"), say("answer.noneDetail"));
  const basis = verdict.photosRead < photos && say("answer.basis", { read: verdict.photosRead, photos });
  if (!verdict.hasBark) return banner("unfamiliar", say("answer.noBark"), basis, say("answer.noBarkDetail"));
  if (verdict.status === "identified") {
    return banner("identified", say("answer.identified", { species: verdict.best }), basis, say("answer.identifiedDetail"));
  }
  if (verdict.status === "uncertain") {
    return banner("uncertain", say("answer.uncertain"), basis, say(verdict.disagreement ? "answer.disagree" : "answer.oneOfThese"));
  }
  const compare = suggestions.length > 0 && say("answer.compare");
  if (!isEmptyModel(model)) return banner("unfamiliar", say("answer.unfamiliar"), basis, say("answer.unknownBark"), compare || say("answer.typeIt"));
  return compare ? banner("uncertain", say("answer.suggestions"), basis, compare) : banner("", say("answer.nameIt"), basis, say("answer.nameItDetail"));
}
