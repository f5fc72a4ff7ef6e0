// What the home screen says of the app itself. It is "ready" only once the model has really started.

import { button } from "../shared/dom.js";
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
    modelTrouble() || (setup.engine === "server" ? note("The model runs on this computer") : offlineNote()),
    update && button("Update the app", () => device.takeUpdate()),
    isModelWithheld() && warning("No guesses on this phone", small("Safari 16.4 gets the model's sums wrong. Update to 16.5 or later. You can still record trees.")),
    freeBytes < LOW_SPACE_BYTES && warning(`Only ${Math.round(freeBytes / 1e6)} MB of storage is left`),
    needsInstalling
      ? warning("Safari may erase these records", small("Export them, and install the app."))
      : !keepsRecords && warning("Records are not protected", small("The browser may clear them if space runs low. Install the app from its menu, and export daily.")),
  ];
}

function offlineNote() {
  const notReady = "Not ready for offline use";
  switch (device.state.offlineCopy) {
    case "checking":
      return note("Checking the offline copy…");
    case "impossible":
      return warning(notReady, small("Open it over HTTPS, and not in a private tab."));
    case "downloading":
      return warning(notReady, small("Downloading. Keep this open while you have signal."));
    case "incomplete":
      return warning(notReady, small("The download is incomplete."), button("Download the rest", () => device.checkOfflineCopy()));
    case "complete":
      return note(activeModel() && !answers.state.isWarm ? "Starting the model…" : "Ready for offline use");
  }
}
