// Getting the survey off the phone.

import { button, count, download, fill, h, heading, link, note, small } from "./dom.js";
import { bytesOf, inParts, pack } from "./packing.js";
import { saveOrShow } from "./saving.js";
import * as store from "./store.js";
import { forgetExported, markExported, markPacked, needsExport } from "./trees.js";

/** @param {Context} context */
export async function exportScreen({ settings }) {
  const trees = (await store.allTrees()).reverse();
  const [waiting, exported] = [trees.filter(needsExport), trees.filter((tree) => !needsExport(tree))];
  const parts = h("section");
  const offer = (/** @type {Tree[]} */ chosen) => fill(parts, ...inParts(chosen).map((part, index, all) => partPanel(part, index, all.length, settings)));
  if (waiting.length) offer(waiting);
  else fill(parts, note(true, "Nothing new to export"));

  return [
    h("main", {},
      heading("Export"),
      h("p", {}, "Put all zips in one folder on the laptop. Repeats do no harm: barkid merges them."),
      parts,
      exported.length > 0 && button("Export everything again", () => offer(trees)),
      exported.length > 0 && button("Remove exported trees", () => remove(exported, settings), "danger")),
    h("nav", {}, link("All trees", "#")),
  ];
}

/** @param {Tree[]} trees Oldest first. @param {Settings} settings */
async function remove(trees, settings) {
  if (!confirm(`Remove ${count(trees.length, "exported tree")} from this device? Only your zips will hold them.`)) return;
  await forgetExported(trees);
  const lastRemoved = Math.max(settings.lastRemoved, trees.at(-1)?.number ?? 0);
  await saveOrShow("settings", () => store.keepSettings({ ...settings, lastRemoved }));
  location.hash = "";
}

/** @param {Tree[]} trees @param {number} index @param {number} parts @param {Settings} settings */
function partPanel(trees, index, parts, settings) {
  const title = `Part ${index + 1} of ${parts}`;
  const size = small(`${count(trees.length, "tree")}, ${(bytesOf(trees) / 1e6).toFixed(1)} MB`);
  const start = h("button", { className: "primary", onclick: save }, `Save ${title.toLowerCase()}`, size);
  const panel = h("section", {}, start);

  async function save() {
    fill(panel, note(false, `Packing ${title.toLowerCase()}…`));
    try {
      const { file, unreadable } = await pack(trees, index + 1);
      await markPacked(trees);
      download(file);
      // A page is not told whether a download was kept, so the person must say.
      const whole = trees.filter((tree) => !unreadable.includes(tree));
      const done = async () =>
        fill(panel, note(true, `${title} is exported`, small(file.name)),
          !(await markExported(whole)) && button("Remove these trees to make room", () => remove(whole, settings), "danger"));
      fill(panel,
        unreadable.length > 0 && note(false, `A photo of tree ${unreadable.map((it) => it.number).join(", ")} could not be read`,
          small("That tree stays unexported. Try again later, or remove the photo.")),
        note(false, "Check that it is in your downloads", small(file.name)),
        button("I have the file", done, "primary"),
        navigator.canShare?.({ files: [file] }) && button("Share it", () => navigator.share({ files: [file] }).catch(() => {})),
        button("Save it again", () => download(file)));
    } catch (error) {
      fill(panel, note(false, `${title} could not be packed`, small(`${error}. Nothing was lost.`)), start);
    }
  }

  return panel;
}
