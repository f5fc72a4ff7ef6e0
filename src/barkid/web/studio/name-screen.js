// Naming one tree at a time: the one whose name would teach barkid most.

import { button, count, h } from "../shared/dom.js";
import { picker, tallyBar } from "./naming.js";
import { emptyState, keyHints, link, noTreesYet, stateBadge, treeFacts } from "./parts.js";
import { photoButton, photoKey, photoStage } from "./photos.js";

/** @import {Studio} from "./studio.js" */
/** @import {Tally, Tree, Vocabulary} from "./types.js" */
/** @typedef {{tally: Tally, tree: Tree | null, alike: Tree[], skipped: number, unready: number | null, vocabulary: Vocabulary}} Data */

/** After so many of the hardest trees in a row, more single names teach little. */
const ENOUGH_AGREEMENTS = 5;

/** @type {import("./types.js").Screen<Data>} */
export const nameScreen = {
  title: "Name",
  isLive: (data) => !data.tree || data.tree.state === "waiting",
  onLoad(studio, { tree }) {
    studio.pin(tree ? { tree: String(tree.id) } : {});
  },
  view(studio, data) {
    const { tally, tree, alike, vocabulary } = data;
    if (!tally.trees && !tree) return noTreesYet();
    if (!tree) return [tallyBar(tally), nothingToAsk(studio, data)];
    return [
      tallyBar(tally),
      streak(studio).length >= ENOUGH_AGREEMENTS && h("p", { className: "banner success" },
        h("span", { className: "grow" }, `barkid's first suggestion was right for the last ${count(streak(studio).length, "tree")}, which were its hardest. It may know enough now.`),
        link("Confirm whole groups", "groups", {}, "button"), link("Check its answers", "check", {}, "button")),
      h("div", { className: "naming" },
        h("section", { key: tree.id, className: "subject" }, photoStage(studio, tree)),
        h("section", { className: "card" },
          h("h1", {}, tree.title), tree.state !== "unfamiliar" && stateBadge(tree),
          h("p", { className: "muted" }, treeFacts(tree)),
          tree.notes && h("p", {}, `Note: ${tree.notes}`),
          tree.warnings.length > 0 && h("p", { className: "warning" }, tree.warnings.join(" · ")),
          picker(studio, vocabulary, { key: `tree ${tree.id}`, label: "Which species is it?", chosen: tree.species, shortlist: tree.candidates, onChoose: (it) => name(studio, tree, it) }),
          h("div", { className: "buttons" },
            tree.species
              ? [button("Take the name away", () => studio.edit("Name", { trees: [tree], species: "" })), button("Next tree", () => studio.go("name"))]
              : button("I don't know", () => skip(studio, tree)),
            tree.state !== "left out" && button("Leave it out", () => studio.hasSettled && studio.edit("LeaveOut", { trees: [tree], is_left_out: true }, () => studio.go("name")))),
          keyHints([["1 2 3", "take a suggestion"], ["a–z", "type a name"], ["?", "don't know"], ["← →", "photos"], ["Space", "zoom"], ["Ctrl+Z", "undo"]])),
        h("section", { className: "alike" },
          h("h2", {}, "Named trees most like it"),
          alike.length ? alike.map((it) => alikeCard(studio, tree, it)) : h("p", { className: "muted" }, "None yet. The first trees that barkid asks for are as unlike each other as it can find."))),
    ];
  },
  onKey(studio, { tree }, event) {
    if (!tree) return null;
    if (event.key === "?" && !tree.species) return () => skip(studio, tree);
    const candidate = /^[1-9]$/.test(event.key) ? tree.candidates[Number(event.key) - 1] : undefined;
    // A closest match is too weak for one key.
    if (candidate && candidate.probability !== null) return () => studio.hasSettled && name(studio, tree, candidate.species);
    return photoKey(studio, tree, event);
  },
};

/** The latest trees in a row to which the person gave barkid's first suggestion. @param {Studio} studio */
const streak = (studio) => studio.kept("streak", () => /** @type {number[]} */ ([]));

/** @param {Studio} studio @param {Tree} tree @param {string} species */
function name(studio, tree, species) {
  studio.edit("Name", { trees: [tree], species }, () => {
    const agreed = streak(studio);
    if (tree.candidates[0]?.species !== species) agreed.length = 0;
    else if (!agreed.includes(tree.id)) agreed.push(tree.id);
    return studio.go("name");
  });
}

/** @param {Studio} studio @param {Tree} tree */
const skip = (studio, tree) => studio.hasSettled && studio.edit("Skip", { tree }, () => studio.go("name"));

/** @param {Studio} studio @param {Tree} tree @param {Tree} other */
const alikeCard = (studio, tree, other) =>
  h("figure", { key: other.id }, photoButton(studio, other),
    h("figcaption", {}, h("b", {}, other.species), h("small", { className: "muted" }, other.title),
      other.species !== tree.species && h("button", { type: "button", ariaLabel: `The same: ${other.species}`, onclick: () => studio.hasSettled && name(studio, tree, other.species) }, "The same")));

/** @param {Studio} studio @param {Data} data */
function nothingToAsk(studio, { skipped, unready }) {
  if (studio.project.unread) return emptyState("Waiting for the photos", "The first tree appears here as soon as its photos have been read.");
  if (unready) return emptyState(`Not ready yet: ${count(unready, "tree")}`, "A tree is asked for once all its photos have been read. If one has gone missing, find it or leave it out.", link("Show the trees", "trees", { filter: "unnamed" }, "button"));
  const rest = skipped ? `You skipped ${count(skipped, "tree")}. To name one, open it from Trees.` : "Every tree that has a readable photo has a name from you.";
  return emptyState("Nothing is left to ask", rest, link("See the results", "results", {}, "button primary"));
}
