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
    throw new Error("photo.cannotOpen");
  });
  if (Math.min(bitmap.width, bitmap.height) < limits.MIN_SIDE) throw new Error("photo.tooSmall");
  if (bitmap.width * bitmap.height > limits.MAX_PIXELS) throw new Error("photo.tooLarge");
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
  const embedding = graphs.embeddingOf(seen);
  if (!model.labels.length) return { thumbnail, warnings, bark: box, embedding };
  const vote = voteOf(scoresOf(seen), model.species_of_label, model.thresholds, isUsable(warnings, model));
  const step = limits.EVIDENCE_STEP;
  const isKept = (/** @type {number} */ at) => at % step === 0 && Math.floor(at / side) % step === 0;
  return {
    ...vote,
    thumbnail,
    warnings,
    // The finder has met only some kinds of bark, so a model that knows this one overrules it.
    bark: box ?? (vote.status === "unfamiliar" ? null : WHOLE),
    embedding,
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

/** Throws unless every graph runs, and gives what the model's description promises. @param {Graphs} graphs @param {Model} model */
async function tryGraphs(graphs, model) {
  const side = model.input.shape[1];
  const stripes = new Uint8Array(side * side * 3).map((_, at) => 80 + (at % 97));
  const seen = await graphs.see({ width: side, height: side, data: stripes });
  if (model.finds_bark) await graphs.findBark(seen, 1);
  const embedding = graphs.embeddingOf(seen);
  /** Each output, and the length that it must have. @type {[number[] | Float32Array, number][]} */
  const outputs = [[await graphs.whiten(Float32Array.from(embedding.features), 1), embedding.features.length]];
  if (model.labels.length) {
    outputs.push([seen.evidence.data, side * side]);
    for (const { probabilities, familiarity } of [scoresOf(seen), await graphs.classify(embedding)]) {
      outputs.push([probabilities, model.labels.length], [familiarity, Object.keys(model.thresholds.gates).length]);
    }
  }
  if (!outputs.every(([values, length]) => values.length === length && values.every(Number.isFinite))) throw new Error("engine.partsDisagree");
}

/** @param {WorkerRequest} request */
async function answer(request) {
  const { model, setup } = request;
  const graphs = model && (await (loading ??= loadGraphs(setup)));
  switch (request.job) {
    case "look":
      return lookAtFile(request.photo, model, setup.limits);
    case "classify":
      return graphs?.classify(request.embedding);
    case "whiten":
      return graphs?.whiten(request.features, request.rows);
    case "try":
      return graphs && tryGraphs(graphs, model);
  }
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

// The reply keeps a model that can't start apart from a photo that can't be read.
addEventListener("message", async ({ data, ports: [reply] }) => {
  try {
    reply.postMessage({ answer: await answer(data) });
  } catch (error) {
    reply.postMessage({ trouble: messageOf(error) });
  }
});
