// Decodes a photo and runs the model on it, away from the thread that draws the page.

import { isPart, WHOLE } from "../shared/bark-box.js";
import { isUsable, voteOf } from "./decision.js";
import { loadGraphs, scoresOf } from "./graphs.js";
import { barkWarnings, qualityWarnings } from "./quality.js";
import { squash } from "./resize.js";

/** @import {Graphs} from "./graphs.js" */

/** @type {Promise<Graphs> | undefined} */
let loading;

/** @param {Blob} photo @param {Limits} limits */
async function decode(photo, limits) {
  const bitmap = await createImageBitmap(photo).catch(() => {
    throw new Error("this browser can't open it");
  });
  if (Math.min(bitmap.width, bitmap.height) < limits.MIN_SIDE) throw new Error("too small");
  if (bitmap.width * bitmap.height > limits.MAX_PIXELS) throw new Error("too large");
  return bitmap;
}

/** @param {Picture} picture */
async function thumbnailOf({ width, height, data }) {
  const rgba = new Uint8ClampedArray(width * height * 4).fill(255);
  for (let at = 0; at < data.length; at++) rgba[at + Math.floor(at / 3)] = data[at];
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.putImageData(new ImageData(rgba, width), 0, 0);
  return new FileReaderSync().readAsDataURL(await canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 }));
}

/**
 * As barkid's BarkReader: if the photo has background, the bark is read from it at full size.
 * @param {ImageBitmap} bitmap @param {Picture} whole @param {Graphs} graphs @param {Model} model @param {Limits} limits
 */
async function readBark(bitmap, whole, graphs, model, limits) {
  const seen = await graphs.see(whole);
  const box = model.finds_bark ? await graphs.findBark(seen, bitmap.width / bitmap.height) : WHOLE;
  if (!isPart(box)) return { box, seen, warnings: qualityWarnings(whole, limits) };
  const part = squash(bitmap, whole.width, limits, box);
  return { box, seen: await graphs.see(part), warnings: barkWarnings(part, (box[2] - box[0]) * bitmap.width, limits) };
}

/** @param {ImageBitmap} bitmap @param {Model | null} model @param {Limits} limits @returns {Promise<Look>} */
async function look(bitmap, model, limits) {
  const side = model?.input.shape[1] ?? limits.SIDE;
  const whole = squash(bitmap, side, limits);
  const [thumbnail, graphs] = [await thumbnailOf(whole), model && (await loading)];
  if (!model || !graphs) return { thumbnail, warnings: qualityWarnings(whole, limits) };
  const { box, seen, warnings } = await readBark(bitmap, whole, graphs, model, limits);
  const vote = voteOf(scoresOf(seen), model.species_of_label, model.thresholds, isUsable(warnings, model));
  const step = limits.EVIDENCE_STEP;
  const isKept = (/** @type {number} */ at) => at % step === 0 && Math.floor(at / side) % step === 0;
  return {
    ...vote,
    thumbnail,
    warnings,
    // The finder has met only some kinds of bark, so a model that knows this one overrules it.
    bark: box ?? (vote.status === "unfamiliar" ? null : WHOLE),
    embedding: graphs.embeddingOf(seen),
    evidence: Array.from(seen.evidence.data.filter((_, at) => isKept(at))),
  };
}

/** @param {Blob} photo @param {Model | null} model @param {Limits} limits @returns {Promise<Look>} */
async function lookAtFile(photo, model, limits) {
  try {
    const bitmap = await decode(photo, limits);
    return await look(bitmap, model, limits).finally(() => bitmap.close());
  } catch (error) {
    return { status: "error", error: messageOf(error), warnings: [] };
  }
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

// The reply keeps a model that can't start apart from a photo that can't be read.
addEventListener("message", async ({ data: { photo, embedding, model, setup }, ports: [reply] }) => {
  try {
    const graphs = model && (await (loading ??= loadGraphs(setup)));
    reply.postMessage({ answer: embedding ? await graphs.classify(embedding) : photo && (await lookAtFile(photo, model, setup.limits)) });
  } catch (error) {
    reply.postMessage({ trouble: messageOf(error) });
  }
});
