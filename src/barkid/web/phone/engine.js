// Runs the model, on a photo or on a tree's mean features, by this browser's worker or by `barkid serve`.

/** @import {Key} from "../shared/words.js" */

const TRIAL_MS = 180_000;

/** The model can't be reached just now. That says nothing about the photo. */
export class Unavailable extends Error {
  /** @param {Key} key @param {unknown} cause A key too, or the browser's own words. */
  constructor(key, cause) {
    super(key, { cause });
  }
}

/** @type {ModelWorker | undefined} */
let running;

/** @param {string} error @returns {Look} */
export const unread = (error) => ({ status: "error", error, warnings: [] });

/** Loads the model, so that the first photo need not wait. @param {Setup} setup @param {Model} model */
export async function warmUp(setup, model) {
  if (setup.engine === "browser") await askWorker({ job: "load", setup, model });
}

/** Runs each of a model's graphs in a worker of its own, or throws Unavailable. @param {Setup} setup @param {Model} model */
export async function tryModel(setup, model) {
  const worker = new ModelWorker();
  const timer = setTimeout(() => worker.stop("engine.tooSlow"), TRIAL_MS);
  await worker.ask({ job: "try", setup, model }).finally(() => clearTimeout(timer));
  worker.stop("");
}

/**
 * With no model, it gives a thumbnail and warnings.
 * @param {Blob} photo @param {Setup} setup @param {Model | null} model @returns {Promise<Look>}
 */
export async function lookAt(photo, setup, model) {
  if (setup.engine === "browser" || !model) return askWorker({ job: "look", photo, setup, model });
  const body = new FormData();
  body.append("photo", photo, "photo");
  const response = await askServer("look", model, body);
  return response.ok ? response.json() : unread(await refusalOf(response));
}

/** Runs the head alone. @param {Embedding} embedding @param {Setup} setup @param {Model} model @returns {Promise<Scores>} */
export async function classify(embedding, setup, model) {
  if (setup.engine === "browser") return askWorker({ job: "classify", embedding, setup, model });
  const body = new Blob([JSON.stringify(embedding)], { type: "application/json" });
  return (await accepted(askServer("classify", model, body))).json();
}

/** Runs the whitening alone. @param {Float32Array[]} rows Trees' mean features. @param {Setup} setup @param {Model} model */
export async function whiten(rows, setup, model) {
  if (!rows.length) return [];
  const width = rows[0].length;
  const features = new Float32Array(rows.length * width);
  rows.forEach((row, at) => features.set(row, at * width));
  const byServer = async () => {
    const response = await accepted(askServer("whiten", model, new Blob([features], { type: "application/octet-stream" })));
    return new Float32Array(await response.arrayBuffer());
  };
  /** @type {Float32Array} */
  const whitened = await (setup.engine === "browser" ? askWorker({ job: "whiten", features, rows: rows.length, setup, model }) : byServer());
  return rows.map((_, at) => whitened.subarray(at * width, (at + 1) * width));
}

class ModelWorker {
  isStopped = false;
  #worker = new Worker(new URL("look-worker.js", import.meta.url), { type: "module" });
  #fail = (/** @type {Unavailable} */ _error) => {};
  /** @type {Promise<never>} */
  #stopped = new Promise((_, reject) => (this.#fail = reject));

  constructor() {
    this.#worker.onerror = (event) => this.stop(event.message ?? "engine.missingFile");
  }

  /** @param {WorkerRequest} request @returns {Promise<any>} */
  ask(request) {
    const { port1, port2 } = new MessageChannel();
    // The crew's list can be long, and the worker has no use for it.
    const { opened } = request.setup;
    const setup = { ...request.setup, species: [], opened: opened && { ...opened, species: [] } };
    this.#worker.postMessage({ ...request, setup }, [port2]);
    const answered = new Promise((resolve) => {
      port1.onmessage = ({ data }) => ("trouble" in data ? this.stop(data.trouble) : resolve(data.answer));
    });
    return Promise.race([answered, this.#stopped]);
  }

  /** @param {string} cause */
  stop(cause) {
    this.#worker.terminate();
    this.isStopped = true;
    this.#fail(new Unavailable("engine.noStart", cause));
  }
}

/** A runtime that failed to load never tries again, so a worker in trouble is replaced whole. @param {WorkerRequest} request */
function askWorker(request) {
  if (!running || running.isStopped) running = new ModelWorker();
  return running.ask(request);
}

/** @param {string} route @param {Model} model @param {BodyInit} body */
async function askServer(route, model, body) {
  const response = await fetch(`${route}?model_id=${model.id}`, { method: "POST", body }).catch(() => null);
  if (response?.status === 409) throw new Unavailable("engine.otherModel", "engine.otherModelDetail");
  if (!response || [408, 503].includes(response.status)) throw new Unavailable("engine.noServer", "engine.noServerDetail");
  return response;
}

/** @param {Promise<Response>} asked */
async function accepted(asked) {
  const response = await asked;
  if (!response.ok) throw new Unavailable("engine.failed", await refusalOf(response));
  return response;
}

/** @param {Response} response @returns {Promise<string>} */
const refusalOf = async (response) => (await response.json().catch(() => null))?.detail ?? "engine.noAnswer";
