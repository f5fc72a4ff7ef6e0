// The stand tables and the map, and writing every kind of result.

import { button, count, h } from "../shared/dom.js";
import { StandView } from "../shared/stand.js";
import { tallyBar } from "./naming.js";
import { link, noTreesYet, textField, tickBox } from "./parts.js";

/** @import {Studio} from "./studio.js" */
/** @typedef {{tally: import("./types.js").Tally, next_with_no_name: number | null, stands: any, tree_ids: Record<string, number>, plot_area: number | null, empty_plots: {name: string, survey: string}[], surveys: string[]}} Data */

export const standView = new StandView();

const FORMATS = [
  ["html", "Report", "One page to print or send"],
  ["csv", "Table (CSV)", "A row for each tree"],
  ["kml", "Google Earth (KML)", "The trees on a globe"],
  ["geojson", "GeoJSON", "For QGIS and other maps"],
  ["jsonl", "JSON Lines", "For programs"],
];
const PUBLICATION = { title: "Title", publisher: "Your organisation", contact_email: "Contact e-mail", licence: "Licence: CC0, CC-BY or CC-BY-NC" };

/** @type {import("./types.js").Screen<Data>} */
export const resultsScreen = {
  title: "Results",
  isLive: () => true,
  view(studio, data) {
    const { tally } = data;
    if (!tally.trees) return noTreesYet();
    const unnamed = tally.trees - tally.named - tally.identified;
    const onPick = (/** @type {string} */ name) => studio.go("name", { tree: String(data.tree_ids[name]) });
    return [
      tallyBar(tally),
      unnamed > 0 && h("p", { className: "banner caution" },
        h("span", { className: "grow" }, `${count(unnamed, "tree has", "trees have")} no name yet. The tables have a line for those.`),
        link("Name them", "name", { tree: String(data.next_with_no_name ?? "") }, "button"), link("Confirm whole groups", "groups", {}, "button")),
      h("div", { className: "results" },
        h("div", {}, standView.render(data.stands, { onPick })),
        h("div", {}, filesCard(studio), modelCard(studio), plotsCard(studio, data))),
    ];
  },
};

/** @param {Studio} studio @param {string} title @param {string} note @param {string} task @param {() => object} fields */
const maker = (studio, title, note, task, fields = () => ({}), className = "") =>
  h("button", { type: "button", className: `maker ${className}`, disabled: studio.project.task?.state === "running", onclick: () => studio.state.sending || studio.startTask(task, fields()) },
    h("b", {}, title), h("small", {}, note));

/** @param {Studio} studio */
function filesCard(studio) {
  const choices = studio.kept("export", () => ({ without_positions: false, publication: /** @type {Record<string, string>} */ ({}) }));
  /** @param {string[]} kind */
  const exporter = ([format, title, note], className = "") => maker(studio, title, note, "Export", () => ({ format, ...choices }), className);
  return h("section", { className: "card" },
    h("h2", {}, "Save the results"),
    exporter(["xlsx", "Workbook (Excel)", "The trees and all these tables"], "primary"),
    FORMATS.map((it) => exporter(it)),
    h("details", {},
      h("summary", {}, "Publish to GBIF"),
      Object.entries(PUBLICATION).map(([name, label]) => textField(label, choices.publication[name] ?? "", (text) => (choices.publication[name] = text))),
      exporter(["dwca", "Darwin Core Archive", "For your organisation's IPT"])),
    tickBox("Leave out positions, as for protected species", choices.without_positions, (it) => (choices.without_positions = it)));
}

/** @param {Studio} studio */
const modelCard = (studio) =>
  h("section", { className: "card" },
    h("h2", {}, "Take what it learned"),
    h("p", { className: "muted" }, "These learn only from the names that you confirmed."),
    maker(studio, "Model file", "For other projects, and for barkid's commands", "MakeModel", () => ({ to: "laptop" })),
    maker(studio, "Model for phones", "For a crew that has the app already", "MakeModel", () => ({ to: "phone" })),
    maker(studio, "Phone app", "A site to put on any web host", "MakeModel", () => ({ to: "web" })));

/** @param {Studio} studio @param {Data} data */
function plotsCard(studio, { plot_area, empty_plots, surveys }) {
  /** @param {SubmitEvent} event */
  function addEmptyPlot(event) {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    const fields = new FormData(form);
    studio.edit("SetEmptyPlot", { plot: fields.get("plot"), survey: fields.get("survey") ?? surveys[0], is_counted: true });
    form.reset();
  }
  /** Two fields with one name would look like a merge that was not made. @param {string} survey @param {string} to @param {HTMLInputElement} field */
  async function rename(survey, to, field) {
    if (!(await studio.edit("RenameSurvey", { survey, to }))) field.value = survey;
  }
  return h("section", { className: "card" },
    h("h2", {}, "Surveys and plots"),
    surveys.map((survey) => h("div", { key: survey }, textField("Name of the survey", survey, (to, field) => rename(survey, to, field)))),
    textField("Area of each plot (m²), where no sheet gave one", String(plot_area ?? ""), (area) => studio.edit("SetPlotArea", { area }), { inputMode: "decimal" }),
    h("form", { onsubmit: addEmptyPlot },
      h("label", { className: "field" }, "A plot in which you found no tree", h("input", { name: "plot", required: true, autocomplete: "off" })),
      surveys.length > 1 && h("label", { className: "field" }, "In the survey", h("select", { name: "survey" }, surveys.map((it) => h("option", {}, it)))),
      h("button", {}, "Count this empty plot")),
    h("ul", {}, empty_plots.map(({ name, survey }) =>
      h("li", {}, `Empty: ${name}${surveys.length > 1 ? ` (${survey})` : ""} `, button("Remove", () => studio.edit("SetEmptyPlot", { plot: name, survey, is_counted: false }), "link")))));
}
