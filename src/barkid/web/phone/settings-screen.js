// The few things that a crew can change.

import { count, h, heading, link, small } from "./dom.js";
import { saveOrShow } from "./saving.js";
import * as store from "./store.js";

/** @param {Context} context */
export function settingsScreen({ setup: { model, species }, settings }) {
  const change = (/** @type {Partial<Settings>} */ changes) =>
    saveOrShow("settings", () => store.keepSettings(Object.assign(settings, changes)));

  /** @param {"gps" | "collectOnly"} name @param {string} label @param {string} detail */
  function toggle(name, label, detail) {
    const box = h("input", { type: "checkbox", checked: settings[name], onchange: () => change({ [name]: box.checked }) });
    return h("label", { className: "switch" }, box, h("span", {}, label, small(detail)));
  }

  const list = h("textarea", { value: settings.species, rows: 7, oninput: () => change({ species: list.value }) });
  const codes = [...new Set(model?.labels.flatMap((label) => Object.keys(label.common_names)))];
  const chosen = settings.language || model?.language;
  const language = h("select", { onchange: () => change({ language: language.value }) },
    ...codes.map((code) => h("option", { selected: code === chosen }, code)));
  return [
    h("main", {},
      heading("Settings"),
      model && toggle("collectOnly", "Only collect", "No guesses: for places that the model does not know."),
      toggle("gps", "GPS with the camera", "Gallery photos get a position only when you ask."),
      h("label", {}, "Your species", small(`One on each line. The app came with ${species.length || "none"}.`), list),
      codes.length > 1 && h("label", {}, "Language of common names", language),
      model && h("section", {}, h("h2", {}, model.name),
        small(`${count(model.species.length, "name")}. ${model.limits}`), small(model.credit))),
    h("nav", {}, link("Done", "#", "primary")),
  ];
}
