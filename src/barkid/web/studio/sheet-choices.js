// Which columns of a field sheet were taken for what, and correcting that.

import { h } from "../shared/dom.js";
import { selectField } from "./parts.js";

/** The words for each of barkid/studio/sheet_roles.py's roles. */
const ROLES = {
  tree: "Tree number",
  photos: "Photos",
  first_photo: "First photo",
  last_photo: "Last photo",
  plot: "Plot",
  plot_area: "Plot area",
  diameters: "Diameter",
  girths: "Girth",
  species: "Species",
  date: "Date",
  survey: "Survey",
  latitude: "Latitude, or position",
  longitude: "Longitude",
};
/** @type {Record<string, [string, string[][]]>} */
const SETTINGS = {
  diameter_unit: ["Diameters and girths are in", [["cm", "centimetres"], ["mm", "millimetres"], ["m", "metres"], ["in", "inches"], ["ft", "feet"]]],
  plot_area_unit: ["Plot areas are in", [["m2", "square metres"], ["ha", "hectares"], ["ac", "acres"]]],
  decimal_mark: ["A diameter of 12,15 is", [["comma", "one stem of 12.15"], ["point", "two stems"]]],
  date_order: ["01/02/2026 is", [["dmy", "1 February"], ["mdy", "January 2"]]],
  encoding: ["The file's text is", [["cp1252", "Western European (Windows)"], ["cp1250", "Central European (Windows)"], ["cp1251", "Cyrillic (Windows)"], ["cp1258", "Vietnamese (Windows)"]]],
};

/**
 * @param {{request: {photos: string, choices: Record<string, string>}, headers: Record<string, string[]>, taken: Record<string, string>, first_rows: import("./types.js").SheetRow[], problem: string | null}} preview
 * @param {string[]} sources @param {(changes: object) => unknown} again
 */
export function sheetChoices({ request, headers, taken, first_rows, problem }, sources, again) {
  const sheets = Object.keys(headers);
  const columns = [...new Set(headers[request.choices.sheet] ?? Object.values(headers).flat())];
  /** The first choice is always barkid's own. @param {string} name @param {string} label @param {string[][]} choices */
  function choice(name, label, choices) {
    const isChosen = name in request.choices;
    const own = !isChosen && taken[name] ? `${taken[name]} (found)` : isChosen || !(name in ROLES) ? "Let barkid choose" : "Not found";
    const onChoose = (/** @type {string} */ value) =>
      again({ choices: Object.fromEntries(Object.entries({ ...request.choices, [name]: value }).filter(([, it]) => it)) });
    return selectField(label, request.choices[name] ?? "", [["", own], ...choices], onChoose);
  }
  const same = (/** @type {string[]} */ values) => values.map((it) => [it, it]);
  return [
    first_rows.length > 0 && h("table", { className: "pairs" },
      h("caption", {}, "Its first rows, as barkid reads them"),
      h("tr", {}, ["Tag", "Plot", "Diameter (cm)", "Species", "Photos"].map((it) => h("th", {}, it))),
      first_rows.map((row) => h("tr", {}, [row.tag, row.plot, row.diameter, row.species, row.photos].map((it) => h("td", {}, it))))),
    h("h2", {}, "The columns that were taken"),
    h("div", { className: "fields" },
      sheets.length > 1 && choice("sheet", "Worksheet", same(sheets)),
      Object.entries(ROLES).map(([role, label]) => choice(role, label, [...same(columns), ["none", "No column"]]))),
    h("details", { open: Boolean(problem) || Object.keys(SETTINGS).some((it) => it in request.choices) },
      h("summary", {}, "Units, decimal commas, dates and text"),
      h("div", { className: "fields" }, Object.entries(SETTINGS).map(([name, [label, choices]]) => choice(name, label, choices)))),
    sources.length > 1 && selectField("Its photos are in", request.photos, same(sources), (photos) => again({ photos })),
  ];
}
