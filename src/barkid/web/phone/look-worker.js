// Decodes a photo and runs the model on it, away from the thread that draws the page.

import { bySpecies, photoStatus } from "./decision.js";
import { BAD_EXPOSURE, qualityWarnings } from "./quality.js";
import { squash } from "./resize.js";

/** @typedef {(pixels: Uint8Array, shape: number[]) => Promise<Record<string, {data: Float32Array}>>} Runner */
/** @type {Promise<Runner> | undefined} */
let runner;

async function startRunner() {
  const ort = await import(new URL("ort.js", import.meta.url).href);
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = { wasm: new URL("ort.wasm", import.meta.url).href };
  const session = await ort.InferenceSession.create("model.onnx", { freeDimensionOverrides: { photos: 1 } });
  return (/** @type {Uint8Array} */ pixels, /** @type {number[]} */ shape) =>
    session.run({ pixels: new ort.Tensor("uint8", pixels, shape) });
}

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

/** @param {Blob} photo @param {Model | null} model @param {Limits} limits @returns {Promise<Look>} */
async function look(photo, model, limits) {
  const side = model?.input.shape[1] ?? limits.SIDE;
  const bitmap = await decode(photo, limits);
  const picture = squash(bitmap, side, limits);
  bitmap.close();
  const seen = { warnings: qualityWarnings(picture, limits), thumbnail: await thumbnailOf(picture) };
  if (!model) return seen;
  /** @type {Runner} */
  const run = await (runner ??= startRunner());
  const { probabilities, familiarity, evidence } = await run(picture.data, model.input.shape);
  const confidence = Math.max(...bySpecies(probabilities.data, model.species_of_label));
  const wellExposed = !seen.warnings.some((warning) => BAD_EXPOSURE.includes(warning));
  const step = limits.EVIDENCE_STEP;
  const isKept = (/** @type {number} */ at) => at % step === 0 && Math.floor(at / side) % step === 0;
  return {
    ...seen,
    status: photoStatus(confidence, familiarity.data, model.thresholds, wellExposed),
    probabilities: Array.from(probabilities.data),
    evidence: Array.from(evidence.data.filter((_, at) => isKept(at))),
  };
}

addEventListener("message", async ({ data: { photo, model, limits }, ports: [reply] }) => {
  try {
    if (photo) reply.postMessage(await look(photo, model, limits));
    else await (runner ??= startRunner());
  } catch (error) {
    runner?.catch(() => (runner = undefined));
    reply?.postMessage({ status: "error", error: error instanceof Error ? error.message : String(error), warnings: [] });
  }
});
