// The model's answer for a tree, and the name that the person gives it.

import { argmax, treeVerdict } from "./decision.js";
import { fill, h, small } from "./dom.js";
import { knownNames, matching } from "./names.js";
import { noteAnswer, setField } from "./trees.js";

const SHORTLIST = 3;
const MOST_SUGGESTIONS = 8;

/** @param {Context} context @param {Tree} tree */
export function speciesPanel(context, tree) {
  const { model } = context;
  const names = knownNames(context);
  const [answer, shortlist, suggestions] = [h("section", { ariaLive: "polite" }), h("section"), h("section")];
  const typed = h("input", { value: tree.confirmed, autocomplete: "off", spellcheck: false, oninput: () => confirm(typed.value) });
  /** @type {[string, number][]} */
  let candidates = [];

  /** @param {string} name */
  function confirm(name) {
    if (typed.value !== name) typed.value = name;
    setField(tree, "confirmed", name);
    drawChoices();
  }

  /** @param {string} name @param {number} [probability] */
  function choice(name, probability) {
    const isChosen = typed.value === name;
    // Never 100%: no photo makes it certain.
    const share = probability === undefined ? "" : probability < 0.01 ? "<1%" : `${Math.min(99, Math.round(100 * probability))}%`;
    return h("button", { className: "choice", ariaPressed: String(isChosen), onclick: () => confirm(isChosen ? "" : name) },
      h("span", {}, name, small(names.get(name) ?? "")), h("span", {}, isChosen ? "✓ Confirmed" : share));
  }

  function drawChoices() {
    fill(shortlist, ...candidates.map(([name, probability]) => choice(name, probability)));
    const offered = typed.value.trim() || !model ? matching(names, typed.value) : [];
    const others = offered.filter((name) => !candidates.some(([listed]) => listed === name));
    fill(suggestions, ...others.slice(0, MOST_SUGGESTIONS).map((name) => choice(name)));
  }

  /** @param {(Look | undefined)[]} looks Of the tree's photos; undefined while one is under way. */
  function update(looks) {
    if (!model) return;
    const votes = /** @type {Vote[]} */ (looks.filter((look) => look?.probabilities));
    // An answer from some of the photos could change under the person's thumb.
    const isWaiting = looks.includes(undefined);
    const verdict = votes.length && !isWaiting ? treeVerdict(votes, model.species_of_label, model.thresholds.tree) : null;
    const ranked = verdict && verdict.status !== "unfamiliar" ? [...verdict.probabilities.entries()] : [];
    candidates = ranked.sort((a, b) => b[1] - a[1]).slice(0, SHORTLIST).map(([at, share]) => [model.species[at], share]);
    const species = verdict?.status === "identified" ? model.species[argmax(verdict.probabilities)] : "";
    const [title, advice] = isWaiting ? ["Looking…", ""] : inWords(verdict, species, looks.length);
    fill(answer, h("div", { className: `answer ${verdict?.status ?? ""}` }, h("h2", {}, title), small(advice)));
    drawChoices();
    if (!isWaiting) noteAnswer(tree, verdict && { status: verdict.status, species, model: model.name });
  }

  drawChoices();
  const label = h("label", {}, "Confirmed species", small(model ? "Tap one above, or type any name." : "Choose, or type any name."), typed);
  return { element: h("section", {}, answer, shortlist, label, suggestions), update };
}

/** @param {ReturnType<typeof treeVerdict> | null} verdict @param {string} species @param {number} photos */
function inWords(verdict, species, photos) {
  if (!verdict) {
    return photos
      ? ["No answer", "No photo could be read here. They are saved, and barkid can try them from the export."]
      : ["Take a few photos", "Fill the frame with bark, from 20 to 60 cm, on different sides."];
  }
  if (verdict.status === "identified") return [`Identified: ${species}`, "Tap its name below if you agree."];
  if (verdict.status === "unfamiliar") return ["Unfamiliar", "Not a bark that this model knows. Type the name if you know it."];
  return ["Not sure", `${verdict.disagreement ? "The photos disagree." : "It may be one of these."} Take another photo, or choose.`];
}
