// The model's graphs, in ONNX Runtime. Only the worker loads them.

/** @typedef {Record<string, {data: Float32Array}>} Outputs */
/** @typedef {Awaited<ReturnType<typeof loadGraphs>>} Graphs */

/** @param {string} name */
const inSite = (name) => new URL(`../${name}`, import.meta.url).href;

/** A checksum fails if the app was updated under this page, which still has the earlier names. @param {Setup} setup */
export async function loadGraphs({ graph_checksums }) {
  const download = async (/** @type {string} */ name) =>
    name in graph_checksums && (await fetch(inSite(name), { integrity: graph_checksums[name], cache: "no-cache" })).arrayBuffer();
  const [ort, ...files] = await Promise.all([import(inSite("ort.js")), ...["model.onnx", "head.onnx", "finder.onnx"].map(download)]);
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = { wasm: inSite("ort.wasm") };
  const sessions = [];
  for (const file of files) {
    sessions.push(file && (await ort.InferenceSession.create(new Uint8Array(file), { freeDimensionOverrides: { photos: 1 } })));
  }
  const [model, head, finder] = sessions;
  const row = (/** @type {number[]} */ values) => new ort.Tensor("float32", Float32Array.from(values), [1, values.length]);
  /** @param {{inputNames: string[]}} graph @param {(name: string) => any} valueOf */
  const inputsOf = (graph, valueOf) => Object.fromEntries(graph.inputNames.map((name) => [name, valueOf(name)]));

  return {
    /** @param {Picture} picture @returns {Promise<Outputs>} */
    see: ({ width, height, data }) => model.run({ pixels: new ort.Tensor("uint8", data, [1, height, width, 3]) }),

    /** @param {Outputs} seen @returns {Embedding} */
    embeddingOf: (seen) => inputsOf(head, (name) => Array.from(seen[name].data)),

    /** @param {Outputs} seen Of the whole photo. @param {number} aspect @returns {Promise<number[] | null>} Null for no bark. */
    async findBark(seen, aspect) {
      const { box } = await finder.run(inputsOf(finder, (name) => (name === "aspect" ? row([aspect]) : seen[name])));
      const shares = Array.from(box.data, (share) => Math.round(100 * share) / 100);
      return shares[2] ? shares : null;
    },

    /** @param {Embedding} embedding */
    classify: async (embedding) => scoresOf(await head.run(inputsOf(head, (name) => row(embedding[name])))),
  };
}

/** @param {Outputs} outputs @returns {Scores} */
export const scoresOf = ({ probabilities, familiarity }) => ({
  probabilities: Array.from(probabilities.data),
  familiarity: Array.from(familiarity.data),
});
