// Getting the survey off the phone.

import { button, count, h } from "../shared/dom.js";
import { notices } from "./alerts.js";
import { forgetExported } from "./edits.js";
import { exporting, wholeTrees } from "./exporting.js";
import { mayShare } from "./handover.js";
import { FILTERS, listPlace } from "./list-place.js";
import { bytesOf } from "./packing.js";
import { heading, link, note, screen, small, warning } from "./parts.js";
import { isExportable, isExported } from "./record.js";
import { survey } from "./survey.js";

/** @typedef {import("./exporting.js").Part} Part */

const NUMBERS_SHOWN = 12;

/** @param {Tree[]} records */
export function treesAndDeletions(records) {
  const deletions = records.filter((tree) => tree.deleted).length;
  const trees = records.length - deletions;
  return [(trees || !deletions) && count(trees, "tree"), deletions && count(deletions, "deletion")].filter(Boolean).join(" and ");
}

export function exportScreen() {
  const { parts } = exporting;
  const leaving = parts.flatMap((part) => part.trees).filter((tree) => !tree.deleted);
  const exported = [...survey.records.values()].filter(isExported);
  const empty = survey.trees.filter((tree) => !isExportable(tree));
  return screen("export", [
    heading("Export"),
    notices(),
    h("p", {}, "Put all zips in one folder on the laptop. Repeats do no harm: barkid merges them."),
    gap(leaving, "No position", "with no position"),
    gap(leaving, "Wrong diameter", "with a wrong diameter"),
    parts.length ? parts.map((part) => h("section", { key: `${part.number} ${part.stage}` }, partPanel(part, parts.length))) : note("Nothing new to export"),
    empty.length > 0 && small(`Left out, since nothing is recorded: ${numbersOf(empty)}.`),
    exported.length > 0 && h("section", { className: "afterwards" },
      button("Export everything again", () => exporting.planEverything()),
      button("Remove exported trees", () => remove(exported), "danger")),
  ], [link("All trees", "#")]);
}

/** @param {Tree[]} trees */
function numbersOf(trees) {
  const numbers = trees.slice(0, NUMBERS_SHOWN).map((tree) => tree.number).join(", ");
  return `${trees.length > 1 ? "trees" : "tree"} ${numbers}${trees.length > NUMBERS_SHOWN ? " and more" : ""}`;
}

/** What can still be put right in the forest, and not at the laptop. @param {Tree[]} trees @param {string} filter @param {string} words */
function gap(trees, filter, words) {
  const lacking = trees.filter(FILTERS[filter]);
  return lacking.length > 0 && warning(`${count(lacking.length, "tree")} ${words}`,
    small("See ", h("a", { href: "#", onclick: () => listPlace.showOnly(filter) }, numbersOf(lacking)), "."));
}

/** @param {Tree[]} records */
async function remove(records) {
  if (!confirm(`Remove ${treesAndDeletions(records)} from this device? Only your zips will hold them.`)) return;
  await forgetExported(records);
  if (location.hash === "#export") location.hash = "";
}

/** @param {Part} part @param {number} parts */
function partPanel(part, parts) {
  const { number, trees, stage, file, unreadable, trouble } = part;
  const which = `${number} of ${parts}`;
  const troubles = [
    trouble && warning(trouble),
    unreadable.length > 0 && warning(`A photo of ${numbersOf(unreadable)} could not be read`, small("That tree stays unexported. Try again later, or remove the photo.")),
  ];
  const fileName = small(file?.name);
  switch (stage) {
    case "planned":
      return [troubles, h("button", { type: "button", className: "primary", onclick: () => exporting.save(number) },
        `Save part ${which}`, small(`${treesAndDeletions(trees)}, ${(bytesOf(trees) / 1e6).toFixed(1)} MB`))];
    case "packing":
      return warning(`Packing part ${which}…`);
    case "packed":
      return [troubles, warning(`Part ${which} is packed, but not saved yet`, fileName),
        button("Share it, or save it to Files", () => exporting.share(part), "primary"),
        button("Download it instead", () => exporting.download(part))];
    case "handed over":
      return [troubles, warning(part.wasShared ? "Check that it arrived" : "Check that it is in your downloads", fileName),
        button("I have the file", () => exporting.confirm(part), "primary"),
        file && mayShare(file) && button("Share it", () => exporting.share(part)),
        button("Save it again", () => exporting.download(part))];
    case "exported":
      return [troubles, note(`Part ${which} is exported`, fileName),
        !part.isNoted && button("Remove these trees to make room", () => remove(wholeTrees(part)), "danger")];
  }
}
