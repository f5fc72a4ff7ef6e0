// The species that a person can choose from: the crew's, the model's, and those confirmed here.

import { isNoName, Names } from "../shared/names.js";
import { setField, setSetting } from "./edits.js";
import { appLanguage } from "./language.js";
import { route } from "./route.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";

/** @type {{from: string, names: Names} | undefined} */
let latest;

/**
 * The names confirmed on this phone, commonest first. The open tree is not counted, so that
 * confirming its name does not move that name in the list.
 */
export function usualSpecies() {
  const removed = [...survey.state.examples.values()].filter(({ id }) => !survey.records.has(id));
  const others = survey.trees.filter(({ id, confirmed }) => confirmed && id !== route.state.treeId);
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of [...others.map((tree) => tree.confirmed), ...removed.map((example) => example.species)]) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const commonestFirst = [...counts].sort(([, a], [, b]) => b - a).map(([name]) => name);
  return commonestFirst.filter((name) => !isNoName(name));
}

/** For common names, in order of preference. */
export const nameLanguages = () => [survey.settings.language, appLanguage() === "en" ? "" : appLanguage(), setup.model?.language ?? ""];

/** The model's names are there while only collecting too, since only its guesses are unwanted. */
export function knownNames() {
  const [usual, languages] = [usualSpecies(), nameLanguages()];
  const { species } = survey.settings;
  const confirmed = survey.tree(route.state.treeId)?.confirmed ?? "";
  const from = JSON.stringify([species, languages, usual, confirmed]);
  if (latest?.from !== from) {
    const { model } = setup;
    const labels = model?.labels.map((label, at) => ({ ...label, species: model.species[model.species_of_label[at]] })) ?? [];
    const names = new Names(labels, languages, [...species.split("\n"), ...setup.species, ...(model?.species ?? []), ...usual, confirmed]);
    // Only now, so that a correction in the crew's list decides how a name is spelt.
    names.all = [...new Set([...usual.flatMap((name) => names.meanings(name)), ...names.all])];
    latest = { from, names };
  }
  return latest.names;
}

/** A new name joins the crew's list, so that it is offered after its trees have left the phone. @param {string} id @param {string} species */
export function confirmName(id, species) {
  const isNew = !knownNames().meanings(species).length;
  setField(id, "confirmed", species);
  if (isNew) setSetting("species", `${survey.settings.species.trimEnd()}\n${species}`.trimStart());
}
