// Giving a project a head start: a model from a file, or one made from open photos of a species list.

import { button, h } from "../shared/dom.js";
import { choosePath } from "./chooser.js";
import { selectField } from "./parts.js";

/** @typedef {{model: string | null, backbone: string, regions: {name: string, title: string}[]}} Data */

const BACKBONES = [
  ["best", "The most accurate (88 MB, fetched once)"],
  ["fast", "The fastest (15 MB, fetched once)"],
  ["builtin", "The built-in one (needs no network)"],
];

/** @param {import("./studio.js").Studio} studio @param {Data} data */
export function modelCard(studio, { model, backbone, regions }) {
  const start = studio.project.folder;
  const chosen = studio.kept("region", () => ({ name: regions[0].name }));
  const gather = (/** @type {string} */ species) => studio.startTask("GatherModel", { species });
  return h("section", { className: "card" },
    h("h2", {}, "A head start, if you like"),
    h("p", { className: "muted" }, model ? `Suggestions also draw on the model ${model}.` : "With a model, barkid can suggest names before you have given any."),
    button(model ? "Choose another model…" : "Choose a model file…", () => choosePath({ title: "Which model?", kind: "model", start }, (path) => studio.startTask("UseModel", { path }))),
    model && button("Stop using the model", () => studio.startTask("UseBackbone", { backbone })),
    h("details", {},
      h("summary", {}, "Make a model from open photos"),
      h("p", { className: "muted" }, "This needs the internet, and may take an hour. It sends species names to GBIF, and fetches openly licensed bark photos of them. The regions' lists were made by a language model, and no botanist has checked them."),
      selectField("Common trees of", chosen.name, regions.map((it) => [it.name, it.title]), (name) => (chosen.name = name)),
      h("div", { className: "buttons" },
        button("Fetch these", () => gather(chosen.name)),
        button("Use my own list…", () => choosePath({ title: "Which table lists the species?", kind: "sheet", start }, gather)))),
    !model && h("details", {},
      h("summary", {}, "Change the network that reads the photos"),
      selectField("Network", backbone, BACKBONES, (it) => studio.startTask("UseBackbone", { backbone: it })),
      h("p", { className: "muted" }, "The photos are then read again. Your trees and names stay.")));
}
