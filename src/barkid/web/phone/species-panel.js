// The model's answer for a tree, and the name that the person gives it.

import { argmax, treeVerdict } from "./decision.js";
import { button, fill, h, small } from "./dom.js";
import { knownNames, matching } from "./names.js";
import { noteAnswer, setField } from "./trees.js";

const SHORTLIST = 3;
const MOST_SUGGESTIONS = 8;

/** @param {Context} context @param {Tree} tree */
export function speciesPanel(context, tree) {
  const { model } = context;
  const names = knownNames(context);
  const [answer, shortlist, suggestions] = [h("section", { ariaLive: "polite" }), h("section"), h("section")];
  const typed = h("input", { value: tree.typed, autocomplete: "off", spellcheck: false, enterKeyHint: "done" });
  let confirmed = tree.confirmed;
  /** @type {[string, number][]} */
  let candidates = [];

  typed.oninput = () => {
    setField(tree, "typed", typed.value);
    drawChoices();
  };
  typed.onkeydown = ({ key }) => key === "Enter" && typed.value.trim() ? confirm(typed.value.trim()) : undefined;

  /** @param {string} name */
  function confirm(name) {
    setField(tree, "confirmed", (confirmed = name));
    if (typed.value) setField(tree, "typed", (typed.value = ""));
    drawChoices();
  }

  /** @param {string} name @param {number} [probability] */
  function choice(name, probability) {
    const isChosen = confirmed === name;
    // Never 100%: no photo makes it certain.
    const share = probability === undefined ? "" : probability < 0.01 ? "<1%" : `${Math.min(99, Math.round(100 * probability))}%`;
    return h("button", { className: "choice", ariaPressed: String(isChosen), onclick: () => confirm(isChosen ? "" : name) },
      h("span", {}, name, small(names.get(name) ?? "")), h("span", {}, isChosen ? "✓ Confirmed" : share));
  }

  function drawChoices() {
    fill(shortlist, ...candidates.map(([name, probability]) => choice(name, probability)));
    const text = typed.value.trim();
    const offered = text || !(model || confirmed) ? matching(names, text).slice(0, MOST_SUGGESTIONS) : [];
    const isListed = (/** @type {string} */ name) => candidates.some(([listed]) => listed === name);
    fill(suggestions,
      ...[...new Set([confirmed, ...offered])].filter((name) => name && !isListed(name)).map((name) => choice(name)),
      text && !names.has(text) && button(`Confirm “${text}” as typed`, () => confirm(text)));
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
  const label = h("label", {}, model ? "Another species" : "Species", small("Type to search, or for any name."), typed);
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
