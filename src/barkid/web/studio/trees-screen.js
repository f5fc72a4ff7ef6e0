// Making trees: splitting, merging, moving photos, and what was measured of each.

import { button, count, h } from "../shared/dom.js";
import { emptyState, link, noTreesYet, pager, selectField, stateBadge, textField, tickBox, toggle } from "./parts.js";
import { photoButton } from "./photos.js";
import { addressOf } from "./studio.js";

/** @import {Studio} from "./studio.js" */
/** @import {Photo, Tree} from "./types.js" */
/** @typedef {{trees: Tree[], matching: number, page: number, pages: number, filters: Record<string, number>, has_surveys: boolean}} Data */
/** Photos are ticked in one tree at a time. @typedef {{trees: Map<number, Tree>, source: Tree | null, photos: Set<number>}} Ticks */

/** @type {Record<string, string>} */
const FILTERS = { "": "In the survey", warned: "With a warning", unnamed: "Not named by you", unmeasured: "With no diameter", "left out": "Left out" };

/** @param {Studio} studio */
const ticksOf = (studio) => studio.kept("ticks", () => /** @type {Ticks} */ ({ trees: new Map(), source: null, photos: new Set() }));

/** @type {import("./types.js").Screen<Data>} */
export const treesScreen = {
  title: "Trees",
  isLive: () => true,
  /** Ticks outlast a turn of the page, so they hold their trees. */
  onLoad(studio, { trees }) {
    const ticks = ticksOf(studio);
    for (const tree of trees) {
      if (ticks.trees.has(tree.id)) ticks.trees.set(tree.id, tree);
      if (ticks.source?.id === tree.id) ticks.source = tree;
    }
  },
  view(studio, data) {
    if (!data.filters[""] && !data.filters["left out"]) return noTreesYet();
    const { search = "", filter = "" } = studio.state.route.parameters;
    const show = (/** @type {Record<string, string>} */ changes) => studio.go("trees", { search, filter, ...changes });
    const filters = Object.entries(FILTERS).map(([name, words]) => [name, `${words} (${data.filters[name].toLocaleString("en")})`]);
    return [
      h("div", { className: "heading" },
        h("div", { className: "grow" }, h("h1", {}, "Is each row one tree?"),
          h("p", { className: "muted" }, "Cut a row where another tree begins, or tick rows to merge them. Tick a photo to move it.")),
        link("Next: name them", "name", {}, "button primary")),
      h("div", { className: "toolbar" },
        textField("Search", search, (text) => show({ search: text }), { type: "search", placeholder: "Tag, species or photo" }),
        selectField("Show", filter, filters, (it) => show({ filter: it })),
        tickedActions(studio, data)),
      data.trees.length ? data.trees.map((tree) => treeRow(studio, data, tree)) : emptyState("No tree matches", "Change the search, or show other trees."),
      pager(data, (page) => show({ page: String(page) }).then(() => scrollTo(0, 0))),
    ];
  },
};

/** Whether or not it is refused, the ticks have been used. @param {Studio} studio @param {string} edit @param {object} fields */
function editTicked(studio, edit, fields) {
  clearTicks(studio);
  return studio.edit(edit, fields);
}

/** @param {Studio} studio */
function clearTicks(studio) {
  Object.assign(ticksOf(studio), { trees: new Map(), source: null, photos: new Set() });
  studio.update();
}

/** @param {Studio} studio @param {Data} data */
function tickedActions(studio, data) {
  const ticks = ticksOf(studio);
  const [trees, photos, tree] = [[...ticks.trees.values()], [...ticks.photos], ticks.source];
  const untick = button("Untick", () => clearTicks(studio));
  if (photos.length) {
    return h("div", { className: "buttons ticked" }, h("b", {}, count(photos.length, "photo")),
      button("Make a new tree", () => editTicked(studio, "Split", { tree, photos })),
      button("Leave out", () => editTicked(studio, "Split", { tree, photos, is_left_out: true })), untick);
  }
  if (!trees.length) {
    return h("div", { className: "buttons" }, button("Tick this page", () => {
      for (const it of data.trees) ticks.trees.set(it.id, it);
      studio.update();
    }));
  }
  const is_left_out = trees.some((it) => it.state !== "left out");
  const setAll = (/** @type {string} */ field) =>
    textField("", "", (text) => editTicked(studio, "Describe", { trees, [field]: text }), { placeholder: `Set their ${field}`, ariaLabel: `Set their ${field}`, size: 14 });
  return h("div", { className: "buttons ticked" }, h("b", {}, count(trees.length, "tree")),
    trees.length > 1 && button("Merge into one", () => editTicked(studio, "Merge", { trees })),
    button(is_left_out ? "Leave out" : "Put back", () => editTicked(studio, "LeaveOut", { trees, is_left_out })),
    setAll("plot"), setAll("survey"), untick);
}

/** @param {Studio} studio @param {Data} data @param {Tree} tree */
function treeRow(studio, data, tree) {
  const ticks = ticksOf(studio);
  /** @param {boolean} isTicked */
  function onTick(isTicked) {
    ticks.photos.clear();
    if (isTicked) ticks.trees.set(tree.id, tree);
    else ticks.trees.delete(tree.id);
    studio.update();
  }
  /** Text that is refused stays in its field, marked as not saved. @param {string} label @param {"tag" | "plot" | "diameter" | "notes"} name */
  const field = (label, name) => textField(label, tree[name], async (text, input) => {
    input.ariaInvalid = String(!(await studio.edit("Describe", { trees: [tree], [name]: text })));
  });
  const moveHere = () => editTicked(studio, "MovePhotos", { tree: ticks.source, photos: [...ticks.photos], to: tree });
  return h("article", { key: tree.id, className: ticks.trees.has(tree.id) ? "card tree-row is-ticked" : "card tree-row", ariaLabel: tree.title },
    h("div", { className: "about" },
      tickBox(h("b", {}, tree.title), ticks.trees.has(tree.id), onTick),
      h("a", { href: addressOf("name", { tree: String(tree.id) }), title: "Name this tree" }, stateBadge(tree)),
      h("small", { className: "muted" }, [data.has_surveys && tree.survey, tree.taken_at?.slice(0, 16).replace("T", " ")].filter(Boolean).join(" · "))),
    h("div", { className: "strip" },
      tree.photos.map((photo, at) => rowPhoto(studio, tree, photo, at)),
      ticks.photos.size > 0 && ticks.source?.id !== tree.id && button("Move here", moveHere, "move-here")),
    h("div", { className: "measures" }, field("Tag", "tag"), field("Plot", "plot"), field("Diameter (cm)", "diameter"), field("Notes", "notes")),
    tree.warnings.length > 0 && h("p", { className: "warning" }, tree.warnings.join(" · ")));
}

/** @param {Studio} studio @param {Tree} tree @param {Photo} photo @param {number} at */
function rowPhoto(studio, tree, photo, at) {
  const ticks = ticksOf(studio);
  /** @param {boolean} isTicked */
  function onTick(isTicked) {
    if (ticks.source?.id !== tree.id) ticks.photos.clear();
    ticks.source = tree;
    ticks.trees.clear();
    toggle(ticks.photos, photo.id, isTicked);
    studio.update();
  }
  const cut = () => editTicked(studio, "Split", { tree, photos: tree.photos.slice(at).map((it) => it.id) });
  const title = `Start a new tree at ${photo.name}`;
  return h("div", { key: photo.id, className: "row-photo" },
    at > 0 && h("button", { type: "button", className: "cut", title, ariaLabel: title, onclick: cut }, "✂"),
    photoButton(studio, tree, photo),
    tickBox("", ticks.source?.id === tree.id && ticks.photos.has(photo.id), onTick, { ariaLabel: `Tick ${photo.name}` }));
}
