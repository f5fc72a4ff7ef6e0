// Finding the species that a person means.
//
//   const names = new Names(labels, languages, own);
//     labels     the model's: [{species, label, common_names: {en: "Mango", vi: "Xoài"}, synonyms?}]
//     languages  codes in order of preference, for the common name that is shown
//     own        names from a crew's list or typed before. One that means a known species joins it
//   names.all               every species, the person's own first
//   names.isOwn(species)    whether the model lacks it
//   names.commonName(species), names.spellings(species), names.foldedSpellings(species)
//   names.meanings(text)    the species of which text is a whole name: none, one, or several if ambiguous
//   names.canonical(text)   the one species that text means, or else text, tidied
//   names.search(text)      the species with a name that holds every word of text, best first
//
//   fold(text)              without case and accents, for comparing: "Đu đủ" gives "du du"
//   matcher(query)          a test of whether a text holds every word of the query, folded
//   tidy(text)              one Unicode form, and single spaces
//   isNoName(text)          whether it is a way of saying "I don't know"; NO_NAMES lists the words

/** @typedef {{species: string, label: string, common_names: Record<string, string>, synonyms?: string[]}} Label */

// In each of the field app's languages. barkid.inventory.trees refuses them too.
export const NO_NAMES = [
  "unknown", "unknown species", "unknown tree", "unk", "unidentified", "undetermined", "indet",
  "not sure", "unsure", "uncertain", "unfamiliar", "not known", "don't know", "do not know", "no idea",
  "other", "others", "other species", "none", "no name", "n/a", "null", "nan", "tbd", "sp", "spp",
  "dead", "dead tree", "snag", "stump", "not a tree", "no tree", "missing",
  "জানি না", "জানা নেই", "জানা নাই", "চিনি না", "অজানা", "অজানা গাছ", "অচেনা", "অচেনা গাছ", "অজ্ঞাত", "অপরিচিত",
  "নিশ্চিত নই", "নিশ্চিত নয়", "নিশ্চিত না", "অনিশ্চিত", "নাম নেই", "অন্য", "অন্যান্য", "অন্য প্রজাতি", "মরা", "মরা গাছ", "মৃত", "মৃত গাছ",
  "không biết", "ko biết", "chưa biết", "không rõ", "chưa rõ", "không chắc", "chưa chắc", "không xác định", "chưa xác định",
  "không có", "không tên", "không có tên", "chưa có tên", "khác", "loài khác", "cây khác", "chết", "cây chết", "gốc cây",
];

// Of the kinds of name that a text may be, the lowest wins, as in barkid's LabelLookup.
const SCIENTIFIC = 0, SYNONYM = 1, COMMON = 2;

// Only these marks are accents. Those of Bengali and other Indic scripts are vowels, and stay.
const ACCENTS = /[\u0300-\u036f]/g;
const INVISIBLE = /[\u00ad\u200b-\u200f\u2060\ufeff]/g;
/** Letters that Unicode does not take apart. U+0335 is a stroke. @type {Record<string, string>} */
const LETTERS = { đ: "d\u0335", ð: "d\u0335", ł: "l\u0335", ø: "o\u0335", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ", "’": "'", "×": "x" };
const LETTER = new RegExp(`[${Object.keys(LETTERS).join("")}]`, "g");

/** @param {string} text */
export const tidy = (text) => text.normalize("NFC").replace(/[\s\0]+/g, " ").trim();

/** @param {string} text */
const decomposed = (text) => text.normalize("NFKD").toLowerCase().replace(LETTER, (letter) => LETTERS[letter]);

/** @param {string} text */
export const fold = (text) => decomposed(text).replace(ACCENTS, "").replace(INVISIBLE, "").replace(/[\s_]+/g, " ").trim();

/** Equal for spellings of one name. @param {string} text */
const keyOf = (text) => fold(text).replace(/[ -]/g, "");

/** @param {string} query @returns {(foldedText: string) => boolean} It takes text that is folded already. */
export function matcher(query) {
  const words = fold(query).split(" ");
  return (foldedText) => words.every((word) => foldedText.includes(word));
}

/** @param {string} text */
const lettersOf = (text) => fold(text).replace(/[^\p{L}\p{M}\p{N}]/gu, "");
const NO_NAME_KEYS = new Set(["", ...NO_NAMES.map(lettersOf)]);

/** @param {string} text */
export const isNoName = (text) => text.includes("?") || NO_NAME_KEYS.has(lettersOf(text));

/**
 * Accents may be left out, but other accents make another word: "dứa" is pineapple, "dừa" coconut.
 * @param {string} typed @param {string} spelling
 */
function accentsFit(typed, spelling) {
  const known = /** @type {string[]} */ (decomposed(spelling).match(ACCENTS) ?? []);
  return (decomposed(typed).match(ACCENTS) ?? []).every((accent) => known.includes(accent));
}

export class Names {
  /** @type {Map<string, {spellings: string[], folded: string[], common: string, isOwn: boolean}>} */
  #species = new Map();
  /** @type {Map<string, {species: string, spelling: string, kind: number}[]>} */
  #byKey = new Map();

  /** @param {Label[]} labels @param {string[]} languages @param {Iterable<string>} own */
  constructor(labels = [], languages = [], own = []) {
    for (const { species, label, common_names, synonyms = [] } of labels) {
      const entry = this.#add(species, species, SCIENTIFIC);
      this.#add(species, label, SCIENTIFIC);
      for (const name of synonyms) this.#add(species, name, SYNONYM);
      for (const name of Object.values(common_names)) this.#add(species, name, COMMON);
      entry.common ||= languages.map((code) => common_names[code]).find(Boolean) ?? "";
    }
    const first = [...own].map(tidy).filter((name) => !isNoName(name)).flatMap((name) => {
      if (!this.meanings(name).length) this.#add(name, name, COMMON).isOwn = true;
      return this.meanings(name);
    });
    /** @type {string[]} */
    this.all = [...new Set([...first, ...this.#species.keys()])];
  }

  /** @param {string} species @param {string} spelling @param {number} kind A model's label counts as scientific. */
  #add(species, spelling, kind) {
    const entry = this.#species.get(species) ?? { spellings: [], folded: [], common: "", isOwn: false };
    this.#species.set(species, entry);
    if (!entry.spellings.includes(spelling)) {
      entry.spellings.push(spelling);
      entry.folded.push(fold(spelling));
    }
    const key = keyOf(spelling);
    this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), { species, spelling, kind }]);
    return entry;
  }

  /** @param {string} species */
  isOwn(species) {
    return this.#species.get(species)?.isOwn ?? true;
  }

  /** @param {string} species */
  commonName(species) {
    return this.#species.get(species)?.common ?? "";
  }

  /** @param {string} species */
  spellings(species) {
    return this.#species.get(species)?.spellings ?? [species];
  }

  /** @param {string} species */
  foldedSpellings(species) {
    return this.#species.get(species)?.folded ?? [fold(species)];
  }

  /** @param {string} text */
  meanings(text) {
    const found = (this.#byKey.get(keyOf(text)) ?? []).filter(({ spelling }) => accentsFit(text, spelling));
    const best = Math.min(...found.map(({ kind }) => kind));
    return [...new Set(found.filter(({ kind }) => kind === best).map(({ species }) => species))];
  }

  /** @param {string} text */
  canonical(text) {
    const meanings = this.meanings(text);
    return meanings.length === 1 ? meanings[0] : tidy(text);
  }

  /** @param {string} text */
  search(text) {
    const [matches, start] = [matcher(text), ` ${fold(text)}`];
    const found = this.all.filter((species) => this.foldedSpellings(species).some(matches));
    const fromWordStart = found.filter((species) => this.foldedSpellings(species).some((name) => ` ${name}`.includes(start)));
    return [...new Set([...this.meanings(text), ...fromWordStart, ...found])];
  }
}
