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
  constructor() {
    super({ isChecking: false, refusal: null });
    route.addEventListener("leave", () => this.update({ refusal: null }));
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

  /** The person may have gone on to a tree meanwhile, and a reload must not catch them at the camera. */
  #takeEffect() {
    const reloadIfIdle = () => route.state.screen !== "tree" && location.reload();
    route.addEventListener("arrive", reloadIfIdle);
    reloadIfIdle();
  }
}

export const opening = new Opening();
