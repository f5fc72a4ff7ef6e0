// In Settings: the model in use, a way to open another, and what was learned on this phone.

import { button, h } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { isModelWithheld } from "./answers.js";
import { forgetExamples } from "./edits.js";
import { learned } from "./learned.js";
import { opening } from "./opening.js";
import { filePicker, note, small, warning } from "./parts.js";
import { isEmptyModel, setup } from "./setup.js";
import { survey } from "./survey.js";

/** @param {Model} model */
export function modelPanel(model) {
  const { opened, engine } = setup;
  const { isChecking, refusal } = opening.state;
  const isEmpty = isEmptyModel(model);
  const goBack = () => confirm(say("open.goBackQuestion", { file: opened?.fileName ?? "" })) && opening.close();
  return h("section", { id: "model" },
    h("h2", {}, isEmpty ? say("model.empty") : model.name),
    opened && note(say("open.inUse", { file: opened.fileName })),
    small(isEmpty ? say("model.emptyDetail", { backbone: model.name }) : say("model.detail", { id: model.id, count: model.species.length }), " ", model.limits),
    h("div", { role: "status" },
      isChecking && warning(say("open.checking")),
      refusal && warning(say("open.refused", { file: refusal.fileName }), small(refusal.cause), small(say("open.unchanged")))),
    engine === "browser" && !isModelWithheld() && !isChecking && [
      button(say("open.button"), () => document.getElementById("model-file")?.click()),
      opened && button(say("open.goBack"), goBack, "quiet"),
    ],
    // Phones grey out a file whose ending they don't know, so any file may be chosen.
    filePicker("model-file", {}, ([file]) => file && opening.open(file)));
}

export function learnedPanel() {
  const { examples, setAside } = learned;
  const names = [...new Set(examples.map(({ species }) => species))].sort();
  return h("section", { id: "learned" },
    h("h2", {}, say("learned.title")),
    small(say(examples.length ? "learned.detail" : "learned.nothing")),
    setAside.length > 0 && warning(say("learned.setAside", { count: setAside.length }), small(say("learned.setAsideDetail"))),
    names.map((name) => learnedSpecies(name, examples.filter(({ species }) => species === name))));
}

/** A tree that has left the phone can't be corrected, so it can be forgotten. @param {string} species @param {Example[]} examples */
function learnedSpecies(species, examples) {
  const removed = examples.filter(({ id }) => !survey.records.has(id)).map(({ id }) => id);
  const forget = () => confirm(say("learned.forgetQuestion", { species, count: removed.length })) && forgetExamples(removed);
  return h("div", { key: species, className: "row" },
    h("p", {}, h("b", {}, species), small(say("trees", { count: examples.length }))),
    removed.length > 0 && button(say("learned.forget", { count: removed.length }), forget, "quiet"));
}
