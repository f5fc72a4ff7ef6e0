// Decodes a photo and runs the model on it, away from the thread that draws the page.

import { bySpecies, isUsable, photoStatus } from "./decision.js";
import { qualityWarnings } from "./quality.js";
import { squash } from "./resize.js";

/** @typedef {(pixels: Uint8Array, shape: number[]) => Promise<Record<string, {data: Float32Array}>>} Runner */
/** @type {Promise<Runner> | undefined} */
let runner;

/** @param {string} name */
const inSite = (name) => new URL(`../${name}`, import.meta.url).href;

/** The checksum fails if the app was updated under this page, which still has the earlier names. @param {Setup} setup */
async function startRunner(setup) {
  const [ort, graph] = await Promise.all([
    import(inSite("ort.js")),
    fetch(inSite("model.onnx"), { integrity: setup.graph_checksum, cache: "no-cache" }).then((it) => it.arrayBuffer()),
  ]);
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = { wasm: inSite("ort.wasm") };
  const session = await ort.InferenceSession.create(new Uint8Array(graph), { freeDimensionOverrides: { photos: 1 } });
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
  if (!model || !runner) return seen;
  const run = await runner;
  const { probabilities, familiarity, evidence } = await run(picture.data, model.input.shape);
  const confidence = Math.max(...bySpecies(probabilities.data, model.species_of_label));
  const step = limits.EVIDENCE_STEP;
  const isKept = (/** @type {number} */ at) => at % step === 0 && Math.floor(at / side) % step === 0;
  return {
    ...seen,
    status: photoStatus(confidence, familiarity.data, model.thresholds, isUsable(seen.warnings, model)),
    probabilities: Array.from(probabilities.data),
    evidence: Array.from(evidence.data.filter((_, at) => isKept(at))),
  };
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

// The reply keeps a model that can't start apart from a photo that can't be read.
addEventListener("message", async ({ data: { photo, model, setup }, ports: [reply] }) => {
  try {
    if (model) await (runner ??= startRunner(setup));
  } catch (error) {
    return reply.postMessage({ trouble: messageOf(error) });
  }
  const unread = (/** @type {unknown} */ error) => ({ status: "error", error: messageOf(error), warnings: [] });
  reply.postMessage({ look: photo && (await look(photo, model, setup.limits).catch(unread)) });
});
