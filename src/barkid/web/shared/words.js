// What the field app, the species picker and the photo viewer say, in the chosen language.
//
//   say(key, values)          the words for key, with each {name} in them replaced by values[name].
//                             values.count also chooses between the forms for one and for several
//   sayIfKnown(text)          the words for text if it is a key, and otherwise text itself
//   speak(code, words)        changes the language, which is English until then

import { ENGLISH } from "./words-en.js";

/** @typedef {keyof typeof ENGLISH} Key */
/** A form for each of the language's Intl.PluralRules. @typedef {{other: string} & Record<string, string>} Forms */
/** @typedef {Record<Key, string | Forms>} Words */

/** @param {string} code @param {Words} words */
const languageOf = (code, words) => ({
  words,
  plurals: new Intl.PluralRules(code),
  // Tags and tapes have these digits in every language.
  numbers: new Intl.NumberFormat(`${code}-u-nu-latn`),
});

let language = languageOf("en", ENGLISH);

/** @param {string} code @param {Words} words */
export function speak(code, words) {
  language = languageOf(code, words);
}

/** @param {Key} key @param {Record<string, string | number>} values */
export function say(key, values = {}) {
  const { words, plurals, numbers } = language;
  const forms = words[key];
  const text = typeof forms === "string" ? forms : (forms[plurals.select(Number(values.count))] ?? forms.other);
  return text.replace(/\{(\w+)\}/g, (_, name) => (name === "count" ? numbers.format(Number(values.count)) : String(values[name])));
}

/** For a cause that may be the app's own, or the browser's or the server's. @param {string} text */
export const sayIfKnown = (text) => (Object.hasOwn(ENGLISH, text) ? say(/** @type {Key} */ (text)) : text);
