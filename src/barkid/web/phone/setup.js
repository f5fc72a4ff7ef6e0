// What this copy of the app works with: its model, the crew's species, and the quality limits.

import * as database from "./database.js";

/** Set before anything is shown, and never again. @type {Setup} */
export let setup;

/** A model that was opened from a file takes the place of the site's, and its species list goes first. */
export async function loadSetup() {
  setup = await (await fetch("setup.json")).json();
  // An app that only collects has nothing to run a model with.
  const opened = setup.engine === "browser" && setup.model && (await database.openedModel());
  if (opened) setup = { ...setup, opened, model: opened.model, species: [...new Set([...opened.species, ...setup.species])] };
}

/** It names no species, and has only what the phone learns. @param {Model} model */
export const isEmptyModel = (model) => !model.species.length;
