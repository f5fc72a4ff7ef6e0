// The steps of an export. A page is never told whether a file was kept, so the person must say.

import { download } from "../shared/dom.js";
import { Store } from "../shared/store.js";
import { say } from "../shared/words.js";
import * as database from "./database.js";
import { markExported, markPacked } from "./edits.js";
import { needsSharing, share } from "./handover.js";
import { inParts, pack } from "./packing.js";
import { isExportable, needsExport } from "./record.js";
import { route } from "./route.js";
import { causeOf, survey } from "./survey.js";

/**
 * @typedef {object} Part
 * @property {number} number
 * @property {Tree[]} trees Once it is packed, as the zip has them.
 * @property {"planned" | "packing" | "packed" | "handed over" | "exported"} stage
 * @property {File} [file]
 * @property {Tree[]} unreadable Those with a photo that the zip lacks.
 * @property {boolean} [wasShared]
 * @property {boolean} [isNoted] Whether the phone could note that they are exported.
 * @property {string} [trouble]
 */

/** @param {(tree: Tree) => boolean} isWanted @returns {Part[]} */
function plan(isWanted) {
  const trees = [...survey.records.values()].filter(isWanted).sort((a, b) => a.number - b.number);
  return inParts(trees).map((part, index) => ({ number: index + 1, trees: part, stage: "planned", unreadable: [] }));
}

/** @typedef {{parts: Part[] | null}} ExportingState */

/** @extends {Store<ExportingState>} */
class Exporting extends Store {
  constructor() {
    super({ parts: null });
    route.addEventListener("leave", () => this.update({ parts: null }));
  }

  /** They follow the survey until one is started, so that the parts keep their numbers from then on. */
  get parts() {
    return this.state.parts ?? plan(needsExport);
  }

  planEverything() {
    this.update({ parts: plan(isExportable) });
  }

  /** @param {number} number */
  async save(number) {
    this.update({ parts: this.parts });
    const part = this.parts[number - 1];
    if (part?.stage !== "planned") return;
    this.#set(part, { stage: "packing", trouble: "" });
    try {
      // First, so that a tree that is deleted from now on leaves a mark. A full disk must not stop an export.
      const ids = part.trees.map((tree) => tree.id);
      await markPacked(ids);
      const { trees } = await database.read(ids);
      if (!trees.length) throw new Error(say("export.notStored"));
      const packed = await pack(trees, number);
      this.#set(part, { ...packed, trees, stage: "packed" });
      if (!needsSharing(packed.file)) this.download(part);
    } catch (error) {
      this.#set(part, { stage: "planned", trouble: say("export.notPacked", { cause: causeOf(error) }) });
    }
  }

  /** @param {Part} part */
  download(part, trouble = "") {
    if (part.file) download(part.file);
    this.#set(part, { stage: "handed over", wasShared: false, trouble });
  }

  /** @param {Part} part */
  async share(part) {
    const outcome = part.file && (await share(part.file));
    if (outcome === "shared") this.#set(part, { stage: "handed over", wasShared: true, trouble: "" });
    if (outcome !== "failed") return;
    const trouble = say("export.notShared");
    if (part.stage === "packed") this.download(part, trouble);
    else this.#set(part, { trouble });
  }

  /** @param {Part} part */
  async confirm(part) {
    this.#set(part, { stage: "exported", trouble: "", isNoted: await markExported(wholeTrees(part)) });
  }

  /** @param {Part} part @param {Partial<Part>} changes */
  #set(part, changes) {
    Object.assign(part, changes);
    this.update();
  }
}

/** @param {Part} part */
export const wholeTrees = (part) => part.trees.filter((tree) => !part.unreadable.includes(tree));

export const exporting = new Exporting();
