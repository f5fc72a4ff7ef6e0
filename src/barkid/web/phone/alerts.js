// What must be seen on whichever screen is open.

import { button, h } from "../shared/dom.js";
import { say, sayIfKnown } from "../shared/words.js";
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
  const giveUp = () => confirm(say("unsaved.giveUpQuestion")) && survey.giveUp();
  return failures.length > 0 && h("div", { id: "unsaved", role: "alert" },
    h("h2", {}, say("unsaved.title", { count: failures.length })),
    h("p", {}, say("unsaved.detail", { cause: failures[0].failure ?? "" })),
    button(say("unsaved.tryAgain"), () => survey.tryAgain()),
    failures.map(({ file }) => file && button(say("unsaved.download", { file: file.name }), () => saveFile(file))),
    button(say("unsaved.giveUp"), giveUp, "danger"));
}

export function dropTarget() {
  const tree = survey.tree(route.state.treeId);
  return intake.state.isDragging && h("div", { className: "drop-target" }, tree ? say("drop.add", { number: tree.number }) : say("drop.start"));
}

/** They go under a screen's heading. */
export function notices() {
  const missed = survey.tree(locating.state.missedTreeId);
  const { refused } = intake.state;
  return h("section", { className: "notices", role: "status" },
    missed && lacksPosition(missed) && warning(say("position.missed", { number: missed.number }),
      small(say("position.missedDetail")), link(say("position.goBack", { number: missed.number }), addressOf(missed.id))),
    refused.length > 0 && warning(say("drop.refused", { count: refused.length }), refused.map((reason) => small(reason))));
}

export function modelTrouble() {
  const { trouble } = answers.state;
  return trouble && warning(sayIfKnown(trouble.message),
    small(say("engine.keepsTrying")),
    small(sayIfKnown(String(trouble.cause ?? ""))),
    h("div", { className: "row" }, button(say("engine.tryNow"), () => answers.tryNow()), button(say("reload"), () => location.reload())));
}
