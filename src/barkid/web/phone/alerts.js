// What must be seen on whichever screen is open.

import { button, count, h } from "../shared/dom.js";
import { answers } from "./answers.js";
import { saveFile } from "./handover.js";
import { intake } from "./intake.js";
import { locating } from "./locating.js";
import { link, small, warning } from "./parts.js";
import { lacksPosition } from "./record.js";
import { addressOf, route } from "./route.js";
import { survey } from "./survey.js";

export function unsavedBanner() {
  const { failures } = survey;
  const giveUp = () => confirm("These changes will be lost. Go on?") && survey.giveUp();
  return failures.length > 0 && h("div", { id: "unsaved", role: "alert" },
    h("h2", {}, `NOT SAVED: ${count(failures.length, "change")}`),
    h("p", {}, `${failures[0].failure}. Keep the app open. If space is short, free some and try again.`),
    button("Try again", () => survey.tryAgain()),
    failures.map(({ file }) => file && button(`Download ${file.name}`, () => saveFile(file))),
    button("Give up", giveUp, "danger"));
}

export function dropTarget() {
  const tree = survey.tree(route.state.treeId);
  return intake.state.isDragging && h("div", { className: "drop-target" }, tree ? `Drop to add to tree ${tree.number}` : "Drop to start a new tree");
}

/** They go under a screen's heading. */
export function notices() {
  const missed = survey.tree(locating.state.missedTreeId);
  const { refused } = intake.state;
  return h("section", { className: "notices", role: "status" },
    missed && lacksPosition(missed) && warning(`Tree ${missed.number} has no position`,
      small("You left it before a GPS fix came."), link(`Back to tree ${missed.number}`, addressOf(missed.id))),
    refused.length > 0 && warning(`Not added: ${count(refused.length, "file")}`, refused.map((reason) => small(reason))));
}

export function modelTrouble() {
  const { trouble } = answers.state;
  return trouble && warning(trouble.message,
    small("Photos are saved, and will be read when it works. The app keeps trying."),
    small(String(trouble.cause ?? "")),
    h("div", { className: "row" }, button("Try now", () => answers.tryNow()), button("Reload", () => location.reload())));
}
