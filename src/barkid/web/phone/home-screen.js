// The state of the survey, and its trees.

import { button, h } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { notices } from "./alerts.js";
import { activeModel, answers, hasEarlierAnswer } from "./answers.js";
import { setSetting } from "./edits.js";
import { treesAndDeletions } from "./export-screen.js";
import { learned } from "./learned.js";
import { heading, link, note, screen, small, warning } from "./parts.js";
import { needsInstalling } from "./platform.js";
import { readiness } from "./readiness.js";
import { isExported, needsExport } from "./record.js";
import { NEW_TREE } from "./route.js";
import { isEmptyModel } from "./setup.js";
import { survey } from "./survey.js";
import { treeList } from "./tree-list.js";

export function homeScreen() {
  if (needsInstalling && !survey.settings.withoutInstalling && !survey.records.size) return installFirst();
  return screen("home", [
    heading(activeModel() ? "barkid" : say("home.collecting"), link(say("settings"), "#settings")),
    notices(),
    h("section", { className: "standing" }, readiness(), exportNote(), earlierAnswersNote(), learningNote()),
    survey.trees.length > 0 && treeList(),
    h("p", { className: "drop-hint" }, say("drop.homeHint")),
  ], [link(say("export"), "#export"), link(say("newTree"), NEW_TREE, "primary")], "wide");
}

function exportNote() {
  const waiting = [...survey.records.values()].filter(needsExport);
  if (waiting.length) return warning(say("home.notExported", { trees: treesAndDeletions(waiting) }));
  return note(say(survey.trees.some(isExported) ? "home.allExported" : "home.noTrees"));
}

function earlierAnswersNote() {
  const earlier = survey.trees.filter(hasEarlierAnswer).length;
  const model = activeModel();
  return model && !isEmptyModel(model) && earlier > 0 && warning(say("home.earlierModel", { count: earlier }),
    answers.state.renewsAnswers ? small(say("home.renewing")) : button(say("home.renew"), () => answers.renew()));
}

/** After an update or a change of backbone there may be many, and suggestions are poorer meanwhile. */
function learningNote() {
  const due = survey.trees.filter((tree) => learned.isDue(tree)).length;
  return activeModel() && due > 1 && note(say("home.learning", { count: due }), small(say("home.learningDetail")));
}

const installFirst = () =>
  screen("install", [
    heading(say("install.title")),
    warning(say("install.why")),
    h("p", {}, say("install.how")),
    button(say("install.skip"), () => setSetting("withoutInstalling", true), "danger"),
  ], []);
