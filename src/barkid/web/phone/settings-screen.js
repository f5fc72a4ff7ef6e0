// The few things that a crew can change.

import { count, h } from "../shared/dom.js";
import { notices } from "./alerts.js";
import { setSetting } from "./edits.js";
import { heading, link, screen, small, withText } from "./parts.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";

export function settingsScreen() {
  const { model, species } = setup;
  const { settings } = survey;
  const codes = [...new Set(model?.labels.flatMap((label) => Object.keys(label.common_names)))];
  const language = [settings.language, model?.language ?? ""].find((code) => codes.includes(code));
  return screen("settings", [
    heading("Settings"),
    notices(),
    model && toggle("collectOnly", "Only collect", "No guesses: for places that the model does not know."),
    toggle("gps", "GPS with the camera", "For a new tree. Any other gets a position only when you ask."),
    h("label", {}, "Your species", small(`One on each line. New names that you confirm are added. The app came with ${species.length || "none"}.`),
      h("textarea", { value: settings.species, rows: 7, oninput: withText((text) => setSetting("species", text)) })),
    codes.length > 1 && h("label", {}, "Language of common names",
      h("select", { value: language ?? "", onchange: withText((code) => setSetting("language", code)) }, codes.map((code) => h("option", {}, code)))),
    model && h("section", {},
      h("h2", {}, model.name),
      small(`Model ${model.id}, with ${count(model.species.length, "name")}. ${model.limits}`),
      small(model.credit)),
  ], [link("Done", "#", "primary")]);
}

/** @param {"gps" | "collectOnly"} name @param {string} label @param {string} detail */
function toggle(name, label, detail) {
  const checked = survey.settings[name];
  return h("label", { className: "switch" },
    h("input", { type: "checkbox", checked, onchange: () => setSetting(name, !checked) }),
    h("span", {}, label, small(detail)));
}
