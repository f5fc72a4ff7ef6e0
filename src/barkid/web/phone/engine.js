// Runs the model, on a photo or on a tree's mean features, by this browser's worker or by `barkid serve`.

/** The model can't be reached just now. That says nothing about the photo. */
export class Unavailable extends Error {}

/** @type {{worker: Worker, stop: (cause: string) => void, stopped: Promise<never>} | undefined} */
let running;

/** @param {string} error @returns {Look} */
export const unread = (error) => ({ status: "error", error, warnings: [] });

/** Loads the model, so that the first photo need not wait. @param {Setup} setup @param {Model} model */
export async function warmUp(setup, model) {
  if (setup.engine === "browser") await askWorker({ setup, model });
}

/**
 * With no model, it gives a thumbnail and warnings.
 * @param {Blob} photo @param {Setup} setup @param {Model | null} model @returns {Promise<Look>}
 */
export async function lookAt(photo, setup, model) {
  if (setup.engine === "browser" || !model) return askWorker({ photo, setup, model });
  const body = new FormData();
  body.append("photo", photo, "photo");
  const { answer, refusal } = await askServer("look", model, { body });
  return answer ?? unread(refusal);
}

/** Runs the head alone. @param {Embedding} embedding @param {Setup} setup @param {Model} model @returns {Promise<Scores>} */
export async function classify(embedding, setup, model) {
  if (setup.engine === "browser") return askWorker({ embedding, setup, model });
  const request = { body: JSON.stringify(embedding), headers: { "Content-Type": "application/json" } };
  const { answer, refusal } = await askServer("classify", model, request);
  if (!answer) throw new Unavailable("The model failed", { cause: refusal });
  return answer;
}

/** A runtime that failed to load never tries again, so a worker in trouble is replaced whole. */
function startWorker() {
  const worker = new Worker(new URL("look-worker.js", import.meta.url), { type: "module" });
  let stop = (/** @type {string} */ _cause) => {};
  const stopped = /** @type {Promise<never>} */ (new Promise((_, reject) => {
    stop = (cause) => {
      worker.terminate();
      running = undefined;
      reject(new Unavailable("The model could not start", { cause }));
    };
  }));
  worker.onerror = (event) => stop(event.message ?? "A file of the app could not be loaded");
  return { worker, stop, stopped };
}

/** @param {{photo?: Blob, embedding?: Embedding, setup: Setup, model: Model | null}} request @returns {Promise<any>} */
function askWorker(request) {
  const { worker, stop, stopped } = (running ??= startWorker());
  const { port1, port2 } = new MessageChannel();
  // The crew's list can be long, and the worker has no use for it.
  worker.postMessage({ ...request, setup: { ...request.setup, species: [] } }, [port2]);
  const answered = new Promise((resolve) => {
    port1.onmessage = ({ data }) => ("trouble" in data ? stop(data.trouble) : resolve(data.answer));
  });
  return Promise.race([answered, stopped]);
}

/** @param {string} route @param {Model} model @param {RequestInit} request */
async function askServer(route, model, request) {
  const response = await fetch(`${route}?model_id=${model.id}`, { method: "POST", ...request }).catch(() => null);
  if (response?.status === 409) throw new Unavailable("barkid serve has another model now", { cause: "Reload this page to use it." });
  if (!response || [408, 503].includes(response.status)) throw new Unavailable("barkid serve does not answer", { cause: "Check that it is running." });
  const answer = await response.json().catch(() => null);
  return { answer: response.ok ? answer : null, refusal: answer?.detail ?? "barkid serve gave no answer for it" };
}
