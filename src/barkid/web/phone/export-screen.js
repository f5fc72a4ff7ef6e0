// Getting the survey off the phone.

import { button, h } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { notices } from "./alerts.js";
import { forgetExported } from "./edits.js";
import { exporting, wholeTrees } from "./exporting.js";
import { mayShare } from "./handover.js";
import { learned } from "./learned.js";
import { FILTERS, listPlace } from "./list-place.js";
import { bytesOf } from "./packing.js";
import { heading, link, note, screen, small, warning } from "./parts.js";
import { canTeach, isExportable, isExported } from "./record.js";
import { setup } from "./setup.js";
import { survey } from "./survey.js";

/** @import {Key} from "../shared/words.js" */
/** @typedef {import("./exporting.js").Part} Part */

const NUMBERS_SHOWN = 12;

/** @param {Tree[]} records */
export function treesAndDeletions(records) {
  const deletions = records.filter((tree) => tree.deleted).length;
  const words = { trees: say("trees", { count: records.length - deletions }), deletions: say("deletions", { count: deletions }) };
  if (!deletions) return words.trees;
  return deletions === records.length ? words.deletions : say("treesAndDeletions", words);
}

export function exportScreen() {
  const { parts } = exporting;
  const leaving = parts.flatMap((part) => part.trees).filter((tree) => !tree.deleted);
  const exported = [...survey.records.values()].filter(isExported);
  const empty = survey.trees.filter((tree) => !isExportable(tree));
  return screen("export", [
    heading(say("export")),
    notices(),
    h("p", {}, say("export.advice")),
    gap(leaving, "filter.noPosition", "export.noPosition"),
    gap(leaving, "filter.wrongDiameter", "export.wrongDiameter"),
    parts.length ? parts.map((part) => h("section", { key: `${part.number} ${part.stage}` }, partPanel(part, parts.length))) : note(say("export.nothing")),
    empty.length > 0 && small(say("export.leftOut", { trees: numbersOf(empty) })),
    exported.length > 0 && h("section", { className: "afterwards" },
      button(say("export.again"), () => exporting.planEverything()),
      button(say("export.remove"), () => remove(exported), "danger")),
  ], [link(say("allTrees"), "#")]);
}

/** @param {Tree[]} trees */
function numbersOf(trees) {
  const numbers = trees.slice(0, NUMBERS_SHOWN).map((tree) => tree.number).join(", ");
  return say(trees.length > NUMBERS_SHOWN ? "export.numbersAndMore" : "export.numbers", { numbers, count: trees.length });
}

/** What can still be put right in the forest, and not at the laptop. @param {Tree[]} trees @param {Key} filter @param {Key} title */
function gap(trees, filter, title) {
  const lacking = trees.filter(FILTERS[filter]);
  return lacking.length > 0 && warning(say(title, { count: lacking.length }),
    small(h("a", { href: "#", onclick: () => listPlace.showOnly(filter) }, say("export.see", { trees: numbersOf(lacking) }))));
}

/** @param {Tree[]} records */
async function remove(records) {
  const unlearned = records.filter((tree) => canTeach(tree) && !learned.has(tree)).length;
  const learning = setup.model && (unlearned ? say("export.notLearned", { count: unlearned }) : say("export.staysLearned"));
  if (!confirm([say("export.removeQuestion", { trees: treesAndDeletions(records) }), learning].filter(Boolean).join(" "))) return;
  await forgetExported(records);
  if (location.hash === "#export") location.hash = "";
}

/** @param {Part} part @param {number} parts */
function partPanel(part, parts) {
  const { number, trees, stage, file, unreadable, trouble } = part;
  const which = { number, parts };
  const troubles = [
    trouble && warning(trouble),
    unreadable.length > 0 && warning(say("export.unreadable", { trees: numbersOf(unreadable) }), small(say("export.unreadableDetail"))),
  ];
  const fileName = small(file?.name);
  switch (stage) {
    case "planned":
      return [troubles, h("button", { type: "button", className: "primary", onclick: () => exporting.save(number) },
        say("export.save", which), small(`${treesAndDeletions(trees)}, ${(bytesOf(trees) / 1e6).toFixed(1)} MB`))];
    case "packing":
      return warning(say("export.packing", which));
    case "packed":
      return [troubles, warning(say("export.packed", which), fileName),
        button(say("export.shareOrSave"), () => exporting.share(part), "primary"),
        button(say("export.download"), () => exporting.download(part))];
    case "handed over":
      return [troubles, warning(say(part.wasShared ? "export.checkShared" : "export.checkDownloads"), fileName),
        button(say("export.haveIt"), () => exporting.confirm(part), "primary"),
        file && mayShare(file) && button(say("export.share"), () => exporting.share(part)),
        button(say("export.saveAgain"), () => exporting.download(part))];
    case "exported":
      return [troubles, note(say("export.done", which), fileName),
        !part.isNoted && button(say("export.makeRoom"), () => remove(wholeTrees(part)), "danger")];
  }
}
