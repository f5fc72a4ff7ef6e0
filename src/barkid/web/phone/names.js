// The species that a person can choose from, with their common names.

/** @param {Context} context @returns {Map<string, string>} The crew's own come first. */
export function knownNames({ setup, settings, model }) {
  const own = [...settings.species.split("\n"), ...setup.species].map((name) => name.trim()).filter(Boolean);
  const names = new Map(own.map((name) => [name, ""]));
  model?.labels.forEach(({ common_names }, label) => {
    const species = model.species[model.species_of_label[label]];
    names.set(species, names.get(species) || common_names[settings.language] || common_names[model.language] || "");
  });
  return names;
}

/** @param {string} text */
const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().trim();

/** @param {Map<string, string>} names @param {string} typed */
export const matching = (names, typed) =>
  [...names].filter((both) => fold(both.join(" ")).includes(fold(typed))).map(([name]) => name);
