// The state of the survey, and its trees.

import { button, count, fill, h, heading, link, note, small } from "./dom.js";
import { needsInstalling, readiness } from "./readiness.js";
import { saveOrShow } from "./saving.js";
import * as store from "./store.js";
import { needsExport, uuid } from "./trees.js";

const TREES_AT_FIRST = 30;

/** @param {Context} context */
export async function homeScreen(context) {
  const records = await store.allTrees();
  if (needsInstalling() && !context.settings.withoutInstalling && !records.length) return installFirst(context);
  const trees = records.filter((tree) => !tree.deleted);
  const waiting = records.filter(needsExport).length;
  const list = h("section", {}, ...trees.slice(0, TREES_AT_FIRST).map(entry));
  if (trees.length > TREES_AT_FIRST) {
    list.append(button(`Show all ${count(trees.length, "tree")}`, () => fill(list, ...trees.map(entry))));
  }
  return [
    h("main", {},
      heading(context.model ? "barkid" : "barkid: collecting", link("Settings", "#settings")),
      readiness(context),
      needsInstalling() && note(false, "Safari may erase these records", small("Export them, and install the app.")),
      note(!waiting, waiting ? `${count(waiting, "tree")} not yet exported` : trees.length ? "All trees are exported" : "No trees yet"),
      list),
    h("nav", {}, link("Export", "#export"), link("New tree", `#tree/${uuid()}`, "primary")),
  ];
}

/** @param {Tree} tree */
function entry(tree) {
  const unconfirmed = tree.typed.trim() || tree.answer?.species;
  const guess = unconfirmed ? `${unconfirmed} (not confirmed)` : "No name yet";
  const facts = [tree.plot && `plot ${tree.plot}`, tree.tag && `tag ${tree.tag}`, count(tree.photos.length, "photo")];
  return h("a", { href: `#tree/${tree.id}`, className: "button choice" },
    h("span", {}, `${tree.number}. ${tree.confirmed.trim() || guess}`, small(facts.filter(Boolean).join(", "))),
    !needsExport(tree) && small("exported"));
}

/** @param {Context} context */
function installFirst({ settings }) {
  const goOn = async () => {
    await saveOrShow("settings", () => store.keepSettings({ ...settings, withoutInstalling: true }));
    dispatchEvent(new Event("hashchange"));
  };
  return [
    h("main", {},
      heading("Install barkid first"),
      note(false, "Safari can erase a website's records after seven days, and the installed app can't see them."),
      h("p", {}, "Tap Share, then Add to Home Screen. Open barkid from there while you still have signal."),
      button("Go on in Safari anyway", goOn, "danger")),
  ];
}
