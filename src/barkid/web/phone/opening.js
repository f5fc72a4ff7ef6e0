// Changing the app's model for one from a file. The earlier one stays until the new one has run.

import { Store } from "../shared/store.js";
import { say, sayIfKnown } from "../shared/words.js";
import * as database from "./database.js";
import { tryModel } from "./engine.js";
import { readModelFile, Refused } from "./model-file.js";
import { route } from "./route.js";
import { setup } from "./setup.js";
import { causeOf } from "./survey.js";

/** @typedef {{isChecking: boolean, refusal: {fileName: string, cause: string} | null}} OpeningState */

/** @extends {Store<OpeningState>} */
class Opening extends Store {
  #otherTabs = new BroadcastChannel("barkid model");

  constructor() {
    super({ isChecking: false, refusal: null });
    route.addEventListener("leave", () => this.update({ refusal: null }));
    this.#otherTabs.onmessage = () => route.reloadWhenIdle();
  }

  /** @param {File} file */
  async open(file) {
    if (this.state.isChecking) return;
    this.update({ isChecking: true, refusal: null });
    try {
      const opened = await readModelFile(file);
      await tryModel({ ...setup, opened }, opened.model).catch(({ cause }) => {
        throw new Refused(say("open.doesNotRun", { cause: sayIfKnown(String(cause)) }));
      });
      await database.keepOpenedModel(opened);
      this.#takeEffect();
    } catch (error) {
      const cause = error instanceof Refused ? error.message : causeOf(error);
      this.update({ isChecking: false, refusal: { fileName: file.name, cause } });
    }
  }

  /** Goes back to the model that the app came with. */
  async close() {
    await database.keepOpenedModel(undefined);
    this.#takeEffect();
  }

  /** A tab that kept the earlier model would learn every tree again, in that model's way. */
  #takeEffect() {
    this.#otherTabs.postMessage("changed");
    route.reloadWhenIdle();
  }
}

export const opening = new Opening();
