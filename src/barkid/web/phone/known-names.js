// The species that a person can choose from: the crew's, the model's, and those confirmed here.

import { Names } from "../shared/names.js";
import { setField, setSetting } from "./edits.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";

/** @type {{from: string, names: Names} | undefined} */
let latest;

/** The model's names are there while only collecting too, since only its guesses are unwanted. */
export function knownNames() {
  const { species, language } = survey.settings;
  const confirmed = [...new Set(survey.trees.map((tree) => tree.confirmed))].sort();
  const from = JSON.stringify([species, language, confirmed]);
  if (latest?.from !== from) {
    const { model } = setup;
    const labels = model?.labels.map((label, at) => ({ ...label, species: model.species[model.species_of_label[at]] })) ?? [];
    // Confirmed names come last, so that confirming one does not move it in the list.
    const inOrder = [...species.split("\n"), ...setup.species, ...(model?.species ?? []), ...confirmed];
    latest = { from, names: new Names(labels, [language, model?.language ?? ""], inOrder) };
  }
  return latest.names;
}

/** A new name joins the crew's list, so that it is offered after its trees have left the phone. @param {string} id @param {string} species */
export function confirmName(id, species) {
  const isNew = !knownNames().meanings(species).length;
  setField(id, "confirmed", species);
  if (isNew) setSetting("species", `${survey.settings.species.trimEnd()}\n${species}`.trimStart());
}
