// The few things that a crew can change.

import { h } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { notices } from "./alerts.js";
import { setSetting } from "./edits.js";
import { nameLanguages } from "./known-names.js";
import { appLanguage, LANGUAGES } from "./language.js";
import { learnedPanel, modelPanel } from "./model-panel.js";
import { heading, link, screen, small, withText } from "./parts.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";

export function settingsScreen() {
  const { model, species } = setup;
  const { settings } = survey;
  const codes = [...new Set(model?.labels.flatMap((label) => Object.keys(label.common_names)))];
  const language = nameLanguages().find((code) => codes.includes(code));
  return screen("settings", [
    heading(say("settings")),
    notices(),
    languageChoice(),
    model && toggle("collectOnly", say("settings.collectOnly"), say("settings.collectOnlyDetail")),
    toggle("gps", say("settings.gps"), say("settings.gpsDetail")),
    h("label", {}, say("settings.species"),
      small(say("settings.speciesDetail"), " ", species.length ? say("settings.cameWith", { count: species.length }) : say("settings.cameWithNone")),
      h("textarea", { value: settings.species, rows: 7, oninput: withText((text) => setSetting("species", text)) })),
    codes.length > 1 && h("label", {}, say("settings.nameLanguage"),
      h("select", { value: language ?? "", onchange: withText((code) => setSetting("language", code)) }, codes.map((code) => h("option", {}, code)))),
    model && [modelPanel(model), learnedPanel(), small(model.credit)],
  ], [link(say("settings.done"), "#", "primary")]);
}

/** Each is named in its own words, so that a person who can't read this one finds theirs. */
function languageChoice() {
  const choice = (/** @type {string} */ code) =>
    h("button", { type: "button", lang: code, ariaPressed: String(code === appLanguage()), onclick: () => setSetting("appLanguage", code) },
      String(LANGUAGES[code].language));
  return h("section", {}, h("div", { className: "row languages" }, Object.keys(LANGUAGES).map(choice)), small(say("settings.translation")));
}

/** @param {"gps" | "collectOnly"} name @param {string} label @param {string} detail */
function toggle(name, label, detail) {
  const checked = survey.settings[name];
  return h("label", { className: "switch" },
    h("input", { type: "checkbox", checked, onchange: () => setSetting(name, !checked) }),
    h("span", {}, label, small(detail)));
}
