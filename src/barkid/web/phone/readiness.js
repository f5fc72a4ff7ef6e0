// What the home screen says of the app itself. It is "ready" only once the model has really started.

import { button } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { modelTrouble } from "./alerts.js";
import { activeModel, answers, isModelWithheld } from "./answers.js";
import { device } from "./device.js";
import { note, small, warning } from "./parts.js";
import { needsInstalling } from "./platform.js";
import { setup } from "./setup.js";

const LOW_SPACE_BYTES = 500e6;

export function readiness() {
  const { update, freeBytes, keepsRecords } = device.state;
  return [
    modelTrouble() || (setup.engine === "server" ? note(say("ready.served")) : offlineNote()),
    update && button(say("ready.update"), () => device.takeUpdate()),
    isModelWithheld() && warning(say("ready.withheld"), small(say("ready.withheldDetail"))),
    freeBytes < LOW_SPACE_BYTES && warning(say("ready.lowSpace", { megabytes: Math.round(freeBytes / 1e6) })),
    needsInstalling
      ? warning(say("ready.mayErase"), small(say("ready.mayEraseDetail")))
      : !keepsRecords && warning(say("ready.unprotected"), small(say("ready.unprotectedDetail"))),
  ];
}

function offlineNote() {
  const notReady = say("ready.not");
  switch (device.state.offlineCopy) {
    case "checking":
      return note(say("ready.checking"));
    case "impossible":
      return warning(notReady, small(say("ready.impossible")));
    case "downloading":
      return warning(notReady, small(say("ready.downloading")));
    case "incomplete":
      return warning(notReady, small(say("ready.incomplete")), button(say("ready.downloadRest"), () => device.checkOfflineCopy()));
    case "complete":
      return note(say(activeModel() && !answers.state.isWarm ? "ready.starting" : "ready.offline"));
  }
}
