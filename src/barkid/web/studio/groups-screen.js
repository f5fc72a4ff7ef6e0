// Confirming a whole group of look-alikes at once, after unticking its odd ones.

import { count, h } from "../shared/dom.js";
import { picker, tallyBar } from "./naming.js";
import { emptyState, keyHints, link, noTreesYet, tickBox, toggle } from "./parts.js";
import { photoButton } from "./photos.js";

/** @import {Studio} from "./studio.js" */
/** @import {Tally, Tree, Vocabulary} from "./types.js" */
/** A group is known by its first tree. @typedef {{first: number, species: string | null, size: number}} Group */
/** @typedef {{tally: Tally, groups: Group[], open: Group | null, trees: Tree[], example: Tree | null, vocabulary: Vocabulary}} Data */

/** @param {Studio} studio */
const unticked = (studio) => studio.kept("unticked", () => /** @type {Set<number>} */ (new Set()));

/** The open group's trees whose photos have been on the screen. No other is confirmed. @type {Set<number>} */
const inSight = new Set();
const SHARE_IN_SIGHT = 0.7;

/** @param {Studio} studio @param {Data} data */
const ticked = (studio, { trees }) => trees.filter((it) => inSight.has(it.id) && !unticked(studio).has(it.id));

/** @type {import("./types.js").Screen<Data>} */
export const groupsScreen = {
  title: "Groups",
  isLive: (data) => !data.open,
  view(studio, data) {
    const { tally, groups, open, trees, example, vocabulary } = data;
    if (!tally.trees) return noTreesYet();
    if (!open) return [tallyBar(tally), nothingToConfirm(studio)];
    const { species } = open;
    const number = count(ticked(studio, data).length, "tree");
    const unseen = trees.filter((it) => !inSight.has(it.id)).length;
    return [
      tallyBar(tally),
      h("div", { className: "grouping" },
        h("nav", { className: "card group-list", ariaLabel: "Groups" }, groups.map((it) =>
          h("button", { key: it.first, type: "button", ariaCurrent: String(it.first === open.first), onclick: () => studio.go("groups", { tree: String(it.first) }) },
            h("span", {}, it.species ?? "No suggestion"), h("b", {}, String(it.size))))),
        h("section", { key: open.first, onmount: () => scrollTo(0, 0) },
          h("h1", {}, species ? `Are these all ${species}?` : "These look alike"),
          h("p", { className: "muted" }, "Untick any that do not belong. The least likely are at the end. ", trees.length < open.size && `These are ${trees.length} of ${open.size}; the rest come next.`),
          h("div", { className: "tiles" }, trees.map((tree) => tile(studio, tree)))),
        h("section", { className: "card" },
          example && h("figure", {}, photoButton(studio, example), h("figcaption", {}, `${example.title}, which you named `, h("b", {}, example.species))),
          species && h("button", { type: "button", id: "confirm-group", className: "primary", disabled: !ticked(studio, data).length, onclick: () => studio.hasSettled && confirm(studio, data, species) },
            `Confirm ${number} as ${species}`),
          unseen > 0 && h("p", { className: "muted" }, `Scroll down to take in ${unseen} more.`),
          picker(studio, vocabulary, { key: `group ${open.first}`, label: species ? "Or give them another name" : `Give ${number} a name`, onChoose: (it) => confirm(studio, data, it) }),
          keyHints([["Enter", "confirm"], ["↑ ↓", "another group"], ["Tab, Space", "untick"], ["a–z", "type a name"]]))),
    ];
  },
  onKey(studio, data, { key }) {
    const { groups, open } = data;
    const species = open?.species;
    if (key === "Enter" && species) return () => studio.hasSettled && confirm(studio, data, species);
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    const next = step && groups[groups.findIndex((it) => it.first === open?.first) + step];
    return next ? () => studio.go("groups", { tree: String(next.first) }) : null;
  },
};

/** @param {Studio} studio @param {Data} data @param {string} species */
function confirm(studio, data, species) {
  const trees = ticked(studio, data);
  const odd = data.trees.filter((it) => unticked(studio).has(it.id)).map(({ id, version }) => ({ id, version }));
  studio.edit("Name", { trees, species, odd }, () => studio.go("groups"));
}

/** @param {Studio} studio @param {Tree} tree */
function tile(studio, tree) {
  const isTicked = !unticked(studio).has(tree.id);
  /** @param {boolean} isNowTicked */
  function onTick(isNowTicked) {
    toggle(unticked(studio), tree.id, !isNowTicked);
    studio.update();
  }
  const onmount = (/** @type {Element} */ element) => watchForSight(studio, tree, element);
  return h("figure", { key: tree.id, className: isTicked ? "tile" : "tile is-unticked", onmount },
    photoButton(studio, tree), h("figcaption", {}, tickBox(tree.title, isTicked, onTick)));
}

/** @param {Studio} studio @param {Tree} tree @param {Element} element */
function watchForSight(studio, tree, element) {
  inSight.delete(tree.id);
  const observer = new IntersectionObserver((entries) => {
    if (entries.every((it) => it.intersectionRatio < SHARE_IN_SIGHT)) return;
    observer.disconnect();
    inSight.add(tree.id);
    studio.update();
  }, { threshold: SHARE_IN_SIGHT });
  observer.observe(element);
}

/** @param {Studio} studio */
const nothingToConfirm = (studio) =>
  studio.project.unread
    ? emptyState("Waiting for the photos", "Groups appear here as the photos are read.")
    : emptyState("No group is left", "Any trees that you unticked are waiting under Name.", link("Name them", "name", {}, "button"), link("See the results", "results", {}, "button primary"));
