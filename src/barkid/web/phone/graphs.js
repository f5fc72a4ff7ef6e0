// The model's graphs, in ONNX Runtime. Only the worker loads them.

/** @typedef {Record<string, {data: Float32Array}>} Outputs */
/** @typedef {Awaited<ReturnType<typeof loadGraphs>>} Graphs */

const NAMES = ["model.onnx", "head.onnx", "finder.onnx", "whitening.onnx"];

/** @param {string} name */
const inSite = (name) => new URL(`../${name}`, import.meta.url).href;

/**
 * A large graph is in several files. A checksum fails if the app was updated under this page, which
 * still has the earlier names.
 * @param {string} name @param {Record<string, string>} checksums
 */
async function download(name, checksums) {
  const files = Object.keys(checksums).filter((file) => file.startsWith(name));
  const parts = files.map(async (file) => (await fetch(inSite(file), { integrity: checksums[file], cache: "no-cache" })).arrayBuffer());
  return parts.length ? new Blob(await Promise.all(parts)) : undefined;
}

/** An empty model has no head, and some models have no finder. @param {Setup} setup */
export async function loadGraphs({ graph_checksums, opened }) {
  const contents = NAMES.map((name) => (opened ? opened.graphs[name] : download(name, graph_checksums)));
  const [ort, ...files] = await Promise.all([import(inSite("ort.js")), ...contents]);
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = { wasm: inSite("ort.wasm") };
  const sessions = [];
  for (const file of files) {
    sessions.push(file && (await ort.InferenceSession.create(new Uint8Array(await file.arrayBuffer()), { freeDimensionOverrides: { photos: 1 } })));
  }
  const [model, head, finder, whitening] = sessions;
  const row = (/** @type {number[]} */ values) => new ort.Tensor("float32", Float32Array.from(values), [1, values.length]);
  /** @param {{inputNames: string[]}} graph @param {(name: string) => any} valueOf */
  const inputsOf = (graph, valueOf) => Object.fromEntries(graph.inputNames.map((name) => [name, valueOf(name)]));

  return {
    /** @param {Picture} picture @returns {Promise<Outputs>} */
    see: ({ width, height, data }) => model.run({ pixels: new ort.Tensor("uint8", data, [1, height, width, 3]) }),

    /** @param {Outputs} seen @returns {Embedding} */
    embeddingOf: (seen) => inputsOf(head ?? whitening, (name) => Array.from(seen[name].data)),

    /** @param {Outputs} seen Of the whole photo. @param {number} aspect @returns {Promise<number[] | null>} Null for no bark. */
    async findBark(seen, aspect) {
      const { box } = await finder.run(inputsOf(finder, (name) => (name === "aspect" ? row([aspect]) : seen[name])));
      const shares = Array.from(box.data, (share) => Math.round(100 * share) / 100);
      return shares[2] ? shares : null;
    },

    /** @param {Embedding} embedding */
    classify: async (embedding) => scoresOf(await head.run(inputsOf(head, (name) => row(embedding[name])))),

    /** @param {Float32Array} features One row after another. @param {number} rows @returns {Promise<Float32Array>} */
    async whiten(features, rows) {
      const { whitened } = await whitening.run({ features: new ort.Tensor("float32", features, [rows, features.length / rows]) });
      return whitened.data;
    },
  };
}

/** @param {Outputs} outputs @returns {Scores} */
export const scoresOf = ({ probabilities, familiarity }) => ({
  probabilities: Array.from(probabilities.data),
  familiarity: Array.from(familiarity.data),
});
