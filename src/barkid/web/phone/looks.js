// A stored photo's Look: recalled if this model has made one, and otherwise made and kept.

import * as database from "./database.js";
import { lookAt, Unavailable, unread } from "./engine.js";
import { setup } from "./setup.js";

// A photo that crashes the browser must not do so at every start.
const MOST_TRIES = 2;

/**
 * It throws only Unavailable.
 * @param {string} id @param {Model | null} model @param {boolean} afresh @returns {Promise<Look>}
 */
export async function lookOf(id, model, afresh) {
  const stored = afresh ? undefined : await database.get("looks", id).catch(() => undefined);
  const earlier = stored && stillHolds(stored, model) ? stored : undefined;
  const tried = earlier?.tries ?? 0;
  if (earlier && (!earlier.error || tried >= MOST_TRIES)) return earlier;

  /** A look can be made again, so failing to keep one loses nothing. @param {Look} look */
  async function keep(look, tries = tried + 1) {
    const kept = { ...look, model: model?.id, tries };
    await database.keepLook(id, kept).catch(() => {});
    return kept;
  }

  const interrupted = await keep(unread("photo.interrupted"));
  try {
    const photo = await database.get("photos", id);
    return await keep(photo ? await lookAt(photo, setup, model) : unread("photo.lost"));
  } catch (error) {
    if (!(error instanceof Unavailable)) return keep(unread(String(error)));
    await keep(interrupted, tried);
    throw error;
  }
}

/** A kept look may be another model's, or from an app that kept no embedding. @param {Look} look @param {Model | null} model */
const stillHolds = (look, model) => look.model === model?.id && !(look.probabilities && !look.embedding);
