// Starts the app, and shows the screen that the address names.

import { button, fill, h, note } from "./dom.js";
import { exportScreen } from "./export-screen.js";
import { homeScreen } from "./home-screen.js";
import { warmUp } from "./looking.js";
import { settingsScreen } from "./settings-screen.js";
import * as store from "./store.js";
import { treeScreen } from "./tree-screen.js";

/** @type {Settings} */
const DEFAULTS = { collectOnly: false, gps: true, species: "", language: "", withoutInstalling: false, lastRemoved: 0 };
const screen = /** @type {HTMLElement} */ (document.getElementById("screen"));
/** @type {Promise<Setup>} */
const setupFile = fetch("setup.json").then((response) => response.json());
let visit = new AbortController();

/** @param {AbortSignal} left */
async function build(left) {
  const [setup, stored] = await Promise.all([setupFile, store.get("settings", "settings")]);
  const settings = { ...DEFAULTS, ...stored };
  const context = { setup, settings, model: settings.collectOnly ? null : setup.model, left };
  warmUp(context);
  // The tree is in the address, so it reopens if the phone ends the page behind the camera.
  const tree = /^#tree\/([0-9a-f-]{36})$/.exec(location.hash);
  if (tree) return treeScreen(context, tree[1]);
  return ({ "#export": exportScreen, "#settings": settingsScreen }[location.hash] ?? homeScreen)(context);
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  screen.inert = true;
  const parts = await build(signal).catch((error) => [
    h("main", {}, note(false, `The app could not open its records (${error}). Nothing was erased.`),
      button("Reload", () => location.reload())),
  ]);
  if (signal.aborted) return;
  fill(screen, ...parts).inert = false;
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
navigator.storage?.persist();
show();
