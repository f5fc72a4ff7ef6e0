// The languages that the app speaks. To add one, translate a copy of words-en.js and list it here.

import { BENGALI } from "../shared/words-bn.js";
import { ENGLISH } from "../shared/words-en.js";
import { VIETNAMESE } from "../shared/words-vi.js";
import { speak } from "../shared/words.js";
import { survey } from "./survey.js";

/** @type {Record<string, import("../shared/words.js").Words>} */
export const LANGUAGES = { en: ENGLISH, bn: BENGALI, vi: VIETNAMESE };

/** The one chosen in Settings, or else the first of the phone's own that the app has. */
export const appLanguage = () =>
  [survey.settings.appLanguage, ...navigator.languages.map((tag) => tag.split("-")[0])].find((code) => Object.hasOwn(LANGUAGES, code)) ?? "en";

/** Before anything is drawn, so that a change of language is there for the drawing. */
export function followLanguage() {
  let spoken = "";
  const follow = () => {
    const code = appLanguage();
    if (code !== spoken) speak(code, LANGUAGES[code]);
    document.documentElement.lang = spoken = code;
  };
  survey.addEventListener("change", follow);
  follow();
}
