// Starts the app. Its state is in the stores below, and any change to one of them draws the page.

import { button, h, render } from "../shared/dom.js";
import { mount } from "../shared/store.js";
import { say } from "../shared/words.js";
import { dropTarget, unsavedBanner } from "./alerts.js";
import { answers } from "./answers.js";
import { device } from "./device.js";
import { exportScreen } from "./export-screen.js";
import { exporting } from "./exporting.js";
import { homeScreen } from "./home-screen.js";
import { intake } from "./intake.js";
import { followLanguage } from "./language.js";
import { learned } from "./learned.js";
import { listPlace } from "./list-place.js";
import { locating } from "./locating.js";
import { opening } from "./opening.js";
import { warning } from "./parts.js";
import { photoView } from "./photo-panel.js";
import { route } from "./route.js";
import { settingsScreen } from "./settings-screen.js";
import { loadSetup } from "./setup.js";
import { survey } from "./survey.js";
import { treeScreen } from "./tree-screen.js";

const SCREENS = { home: homeScreen, tree: treeScreen, export: exportScreen, settings: settingsScreen };
const root = /** @type {HTMLElement} */ (document.getElementById("app"));

const page = () => [unsavedBanner(), SCREENS[route.state.screen](route.state.treeId), dropTarget()];

function start() {
  route.start();
  mount(root, page, route, survey, answers, learned, opening, device, locating, intake, exporting, listPlace, photoView);
  listPlace.start();
  intake.takeDrops();
  answers.start();
  device.start();
}

/** @param {unknown} error */
const showFailure = (error) =>
  render(root, h("main", {}, warning(say("app.failed", { cause: String(error) })), button(say("reload"), () => location.reload())));

// Before the app has started too, a drop must not take the browser to the dropped file.
const starting = new AbortController();
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault(), { signal: starting.signal });

followLanguage();
Promise.all([loadSetup(), survey.open()]).then(start).then(() => starting.abort(), showFailure);
