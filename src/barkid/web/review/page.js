// The whole page, as a function of its stores.

import { button, count, h } from "../shared/dom.js";
import { treeMap } from "../shared/map.js";
import { showTree } from "./actions.js";
import { conflictNotice, orphanNotice } from "./conflicts.js";
import { counts } from "./counts.js";
import { NO_FILTERS, PAGE_SIZE } from "./place.js";
import { saveBar } from "./save-bar.js";
import { treeCard } from "./tree-card.js";
import { needsReview, STATE_WORDS, stateOf } from "./trees.js";

/** @import {Page} from "./types.js" */

const SHOW = { "": "All trees", doubtful: "Needing review", conflict: "Conflicts", ...STATE_WORDS };
const STATE_COLOURS = Object.entries(STATE_WORDS).map(([key, label]) => ({ key, label, colour: `var(--${key})` }));

/** @param {Page} page */
export function reviewPage(page) {
  const { survey, decisions, place } = page;
  const { current, pageStart } = place;
  const confirmed = survey.trees.filter((tree) => decisions.nameOf(tree)).length;
  const doubtful = survey.trees.filter((tree) => needsReview(decisions, tree)).length;
  return [
    h("p", { id: "totals" }, `${count(survey.trees.length, "tree")}: ${confirmed.toLocaleString("en")} confirmed, ${doubtful.toLocaleString("en")} needing review.`),
    orphanNotice(page),
    conflictNotice(page),
    h("div", { className: "overview" }, counts(page), map(page)),
    toolbar(page),
    showing(page),
    h("main", { id: "trees" }, place.listed.slice(pageStart, pageStart + PAGE_SIZE).map((tree) => treeCard(page, tree, tree === current))),
    pager(page),
    saveBar(page),
  ];
}

/** The listed trees, coloured by how far their review has come. @param {Page} page */
function map(page) {
  const { survey, decisions, place } = page;
  return treeMap(page.mapView, {
    title: "Positions",
    name: "map",
    trees: place.listed,
    groups: survey.trees.some((tree) => tree.position) ? STATE_COLOURS : [],
    groupOf: (tree) => stateOf(decisions, tree),
    current: place.current,
    onPick: (tree) => showTree(page, tree),
  });
}

/** @param {Event} event */
const valueOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

/** @param {Page} page */
function toolbar(page) {
  const { place } = page;
  /** The bar follows the page down, but a new list is read from its top. @param {"search" | "show"} name */
  const filterBy = (name) => (/** @type {Event} */ event) => {
    place.filter({ [name]: valueOf(event) });
    document.getElementById("showing")?.scrollIntoView({ block: "nearest" });
  };
  const [oninput, onchange] = [filterBy("search"), filterBy("show")];
  return h("div", { className: "toolbar" },
    h("input", { id: "search", type: "search", placeholder: "Search", ariaLabel: "Search", value: place.state.search, oninput }),
    h("select", { id: "filter", ariaLabel: "Show", value: place.state.show, onchange },
      Object.entries(SHOW).map(([value, words]) => h("option", { value }, words))),
    h("span", { id: "latest", role: "status" }, latestChange(page)),
    h("span", { id: "position", className: "muted" }, place.current && `${(place.index + 1).toLocaleString("en")} of ${place.listed.length.toLocaleString("en")}`));
}

/** A key takes the tree that it confirmed off the screen, so this says what it did. @param {Page} page */
function latestChange({ decisions, place }) {
  const tree = place.changedLast;
  return tree && `Last change: ${tree.name}, ${decisions.nameOf(tree) || "no name"}`;
}

/** @param {Page} page */
function showing({ survey, place }) {
  const { listed, isFiltered, state: { group } } = place;
  const share = listed.length ? `Showing ${listed.length.toLocaleString("en")} of ${count(survey.trees.length, "tree")}` : "No tree matches";
  return h("p", { id: "showing", className: "muted" },
    isFiltered ? [`${share}${group && `, counted as ${group}`}. `, button("Show all trees", () => place.filter(NO_FILTERS), "link")] : "Doubtful trees come first.");
}

/** @param {Page} page */
function pager(page) {
  const { listed, pageStart } = page.place;
  /** @param {string} text @param {number} index */
  const turn = (text, index) => h("button", { disabled: !listed[index], onclick: () => showTree(page, listed[index]) }, text);
  return listed.length > PAGE_SIZE && h("nav", { className: "pager", ariaLabel: "Pages" },
    turn("Previous page", pageStart - PAGE_SIZE),
    h("span", { className: "muted" }, `Page ${pageStart / PAGE_SIZE + 1} of ${Math.ceil(listed.length / PAGE_SIZE)}`),
    turn("Next page", pageStart + PAGE_SIZE));
}
