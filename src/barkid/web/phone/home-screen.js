// The state of the survey, and its trees.

import { button, count, h } from "../shared/dom.js";
import { notices } from "./alerts.js";
import { activeModel, answers, hasEarlierAnswer } from "./answers.js";
import { setSetting } from "./edits.js";
import { treesAndDeletions } from "./export-screen.js";
import { heading, link, note, screen, small, warning } from "./parts.js";
import { needsInstalling } from "./platform.js";
import { readiness } from "./readiness.js";
import { isExported, needsExport } from "./record.js";
import { NEW_TREE } from "./route.js";
import { survey } from "./survey.js";
import { treeList } from "./tree-list.js";

export function homeScreen() {
  if (needsInstalling && !survey.settings.withoutInstalling && !survey.records.size) return installFirst();
  return screen("home", [
    heading(activeModel() ? "barkid" : "barkid: collecting", link("Settings", "#settings")),
    notices(),
    h("section", { className: "standing" }, readiness(), exportNote(), earlierAnswersNote()),
    survey.trees.length > 0 && treeList(),
    h("p", { className: "drop-hint" }, "Drop the photos of one tree here to start a new tree."),
  ], [link("Export", "#export"), link("New tree", NEW_TREE, "primary")], "wide");
}

function exportNote() {
  const waiting = [...survey.records.values()].filter(needsExport);
  if (waiting.length) return warning(`${treesAndDeletions(waiting)} not yet exported`);
  return note(survey.trees.some(isExported) ? "All trees are exported" : "No trees yet");
}

function earlierAnswersNote() {
  const earlier = survey.trees.filter(hasEarlierAnswer).length;
  return activeModel() && earlier > 0 && warning(`An earlier model answered for ${count(earlier, "tree")}`,
    answers.state.renewsAnswers ? small("This model is looking at them. You can go on working.") : button("Ask this model", () => answers.renew()));
}

const installFirst = () =>
  screen("install", [
    heading("Install barkid first"),
    warning("Safari can erase a website's records after seven days, and the installed app can't see them."),
    h("p", {}, "Tap Share, then Add to Home Screen. Open barkid from there while you still have signal."),
    button("Go on in Safari anyway", () => setSetting("withoutInstalling", true), "danger"),
  ], []);
