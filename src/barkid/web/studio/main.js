// Starts the studio's page.

import { mount } from "../shared/store.js";
import { addScreen } from "./add-screen.js";
import { alignScreen } from "./align-screen.js";
import { checkScreen } from "./check-screen.js";
import { frame } from "./frame.js";
import { groupsScreen } from "./groups-screen.js";
import { listenToKeys } from "./keys.js";
import { nameScreen } from "./name-screen.js";
import { resultsScreen, standView } from "./results-screen.js";
import { startScreen } from "./start-screen.js";
import { Studio } from "./studio.js";
import { treesScreen } from "./trees-screen.js";

const studio = new Studio({
  start: startScreen,
  add: addScreen,
  align: alignScreen,
  trees: treesScreen,
  name: nameScreen,
  groups: groupsScreen,
  check: checkScreen,
  results: resultsScreen,
});

mount(/** @type {HTMLElement} */ (document.getElementById("studio")), () => frame(studio), studio, standView);
listenToKeys(studio);
// A field is saved when it loses the focus, which closing the page would not make it do.
addEventListener("beforeunload", () => /** @type {HTMLElement | null} */ (document.activeElement)?.blur());
studio.start();
