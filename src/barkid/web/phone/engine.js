// From a photo to its Look, by this browser's worker or by `barkid serve`.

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

/** With no model, it gives a thumbnail and warnings. @param {Blob} photo @param {Setup} setup @param {Model | null} model */
export const lookAt = (photo, setup, model) =>
  setup.engine === "server" && model ? askServer(photo, model) : askWorker({ photo, setup, model });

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

/** @param {{photo?: Blob, setup: Setup, model: Model | null}} request @returns {Promise<Look>} */
function askWorker(request) {
  const { worker, stop, stopped } = (running ??= startWorker());
  const { port1, port2 } = new MessageChannel();
  // The crew's list can be long, and the worker has no use for it.
  worker.postMessage({ ...request, setup: { ...request.setup, species: [] } }, [port2]);
  const answered = new Promise((resolve) => {
    port1.onmessage = ({ data }) => ("trouble" in data ? stop(data.trouble) : resolve(data.look));
  });
  return Promise.race([answered, stopped]);
}

/** @param {Blob} photo @param {Model} model @returns {Promise<Look>} */
async function askServer(photo, model) {
  const body = new FormData();
  body.append("photo", photo, "photo");
  const response = await fetch(`look?model_id=${model.id}`, { method: "POST", body }).catch(() => null);
  if (response?.status === 409) throw new Unavailable("barkid serve has another model now", { cause: "Reload this page to use it." });
  if (!response || [408, 503].includes(response.status)) throw new Unavailable("barkid serve does not answer", { cause: "Check that it is running." });
  const answer = await response.json().catch(() => null);
  return response.ok && answer ? answer : unread(answer?.detail ?? "barkid serve gave no answer for it");
}
