// Adding photos, phone exports and field sheets. Nothing joins the project until its preview is accepted.

import { button, count, h } from "../shared/dom.js";
import { choosePath } from "./chooser.js";
import { modelCard } from "./model-card.js";
import { link, noticeList, optionsHint, selectField, textField } from "./parts.js";
import { sheetChoices } from "./sheet-choices.js";

/** @import {Studio} from "./studio.js" */
/** @import {Job} from "./types.js" */
/** @typedef {{sources: string[], trees: number, has_photos_of_its_own: boolean, surveys: string[]} & import("./model-card.js").Data} Data */

const GROUPINGS = [
  ["bursts", "Photos that were taken together"],
  ["folders", "A folder of photos"],
  ["photos", "A single photo"],
];

/** @type {import("./types.js").Screen<Data>} */
export const addScreen = {
  title: "Add photos",
  isLive: () => true,
  view(studio, data) {
    const preview = studio.task("PreviewPhotos") ?? studio.task("PreviewSheet");
    if (preview && preview.state !== "cancelled") return previewCard(studio, data, preview);
    const start = studio.project.folder;
    const addPhotos = (/** @type {string} */ path) => studio.startTask("PreviewPhotos", { path });
    const addSheet = (/** @type {string} */ path) => studio.startTask("PreviewSheet", { path, photos: data.sources.at(-1) });
    const offersOwn = data.has_photos_of_its_own && !data.sources.length;
    return [
      h("h1", {}, studio.project.trees ? "Add more to this project" : "Begin with your photos"),
      h("div", { className: "cards" },
        h("section", { className: "card" },
          h("h2", {}, "Photos"),
          h("p", { className: "muted" }, "A camera roll needs no sorting. Photos are read where they lie, so leave them there. Those that the project has already are passed over."),
          offersOwn && button("Add the photos in the project's folder", () => addPhotos(start), "primary"),
          button("Choose a folder of photos…", () => choosePath({ title: "Which folder holds the photos?", choice: "Use this folder", start }, addPhotos), offersOwn ? "" : "primary"),
          button("Choose an export of the phone app…", () => choosePath({ title: "Which zip did the phone app make?", kind: "export", start }, addPhotos))),
        h("section", { className: "card" },
          h("h2", {}, "A field sheet"),
          h("p", { className: "muted" }, "An Excel or CSV table with a row for each tree, and its plot, tag and diameter. It may give photo numbers, such as 1001-1005. If it doesn't, you line it up with the trees by eye."),
          h("button", { type: "button", disabled: !data.sources.length, onclick: () => choosePath({ title: "Which file is the field sheet?", kind: "sheet", start }, addSheet) }, "Choose a field sheet…"),
          !data.sources.length && h("p", { className: "muted" }, "Add its photos first.")),
        modelCard(studio, data)),
      data.sources.length > 0 && h("section", { className: "card" },
        h("h2", {}, `In the project: ${count(data.trees, "tree")}`),
        h("ul", {}, data.sources.map((it) => h("li", { key: it }, it, " ", button("Look for new photos", () => addPhotos(it), "link")))),
        h("div", { className: "buttons" }, link("Look over the trees", "trees", {}, "button"), link("Name them", "name", {}, "button primary"))),
    ];
  },
};

/** @param {Studio} studio @param {Data} data @param {Job} job */
function previewCard(studio, data, job) {
  const cancel = button("Cancel", () => studio.send(`${studio.address}/dismiss`, { task: job.id }));
  if (job.state === "running") return h("p", { className: "empty" }, "Looking at what you chose…");
  const preview = job.result;
  const problem = job.error ?? preview.problem;
  const again = (/** @type {object} */ changes) => studio.startTask(job.kind, { ...preview.request, ...changes });
  return h("section", { key: job.id, id: "preview", className: "card narrow" },
    h("h1", {}, problem ? "That can't be added yet" : "Is this right?"),
    preview && h("p", { className: "muted" }, preview.request.path),
    problem ? h("p", { className: "warning", role: "alert" }, problem) : preview.words.map((/** @type {string} */ it, /** @type {number} */ at) => h("p", { className: at ? "" : "lead" }, it)),
    preview?.request.grouping && h("div", { className: "fields wide" },
      selectField("A tree is", preview.request.grouping, GROUPINGS, (grouping) => again({ grouping })),
      preview.request.grouping === "bursts" &&
        textField("A new tree starts after a pause of (seconds)", String(preview.request.gap), (text) => again({ gap: Number(text) }), { type: "number", min: 0 })),
    preview?.headers && sheetChoices(preview, data.sources, again),
    noticeList(job.notices),
    preview?.headers && optionsHint([problem, ...job.notices], "make that choice above"),
    problem || !preview.changes_anything ? h("div", { className: "buttons" }, cancel) : acceptance(studio, data, job, cancel));
}

/** @param {Studio} studio @param {Data} data @param {Job} job @param {import("../shared/dom.js").Child} cancel */
function acceptance(studio, { surveys }, job, cancel) {
  const { needs_aligning, asks_for_survey, survey, trees } = job.result;
  if (needs_aligning) return h("div", { className: "buttons" }, cancel, link("Line it up with the trees", "align", {}, "button primary"));
  /** @param {SubmitEvent} event */
  function add(event) {
    event.preventDefault();
    const body = { task: job.id, survey: new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)).get("survey") ?? survey };
    if (!studio.state.sending) studio.send(`${studio.address}/add`, body, () => studio.go("trees"));
  }
  const words = job.kind === "PreviewPhotos" ? `Add ${count(trees, "tree")}` : `Take ${count(trees, "row")}`;
  return h("form", { onsubmit: add },
    asks_for_survey && surveys.length > 0 && [
      h("label", { className: "field" }, "Which survey are they part of?", h("input", { name: "survey", defaultValue: survey, required: true, autocomplete: "off" })),
      h("p", { className: "muted" }, `The project has: ${surveys.join(", ")}. Give a new name if the same plots were measured again, since each survey gets its own stand tables.`),
    ],
    h("div", { className: "buttons" }, cancel, h("button", { className: "primary", onmount: focusSoon }, trees ? words : "Take these changes")));
}

/** Unless the person is in the middle of something. @param {HTMLElement} element */
const focusSoon = (element) => queueMicrotask(() => document.activeElement?.matches("body, main") && element.focus({ preventScroll: true }));
