// From a stored photo to its Look: by this browser or by the server, one photo at a time.

import * as store from "./store.js";

// A photo that crashes the browser must not do so at every start.
const MOST_ATTEMPTS = 2;

/** @type {Worker | undefined} */
let worker;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

const startWorker = () => (worker ??= new Worker("look-worker.js", { type: "module" }));

/** Loads the model while the person is still walking. @param {Context} context */
export function warmUp({ setup, model }) {
  if (setup.engine === "browser" && model) startWorker().postMessage({});
}

/** @param {Blob} photo @param {Pick<Context, "setup" | "model">} context @returns {Promise<Look>} */
export async function lookAt(photo, { setup, model }) {
  if (setup.engine === "server" && model) return askServer(photo, model);
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
    startWorker().onerror = () => {
      worker = undefined;
      resolve(failure("the model could not start"));
    };
    startWorker().postMessage({ photo, model, limits: setup.limits }, [port2]);
  });
}

/** @param {string} id @param {Context} context @param {boolean} afresh @returns {Promise<Look>} */
export function lookOf(id, context, afresh = false) {
  const result = queue.then(() => recallOrLook(id, context, afresh)).catch((error) => failure(String(error)));
  queue = result;
  return result;
}

/** @param {string} id @param {Context} context @param {boolean} afresh */
async function recallOrLook(id, context, afresh) {
  const model = context.model?.id;
  const stored = await store.get("looks", id);
  const earlier = stored?.model === model && !afresh ? stored : undefined;
  const attempts = (earlier?.attempts ?? 0) + 1;
  if (earlier && (!earlier.error || attempts > MOST_ATTEMPTS)) return earlier;
  // A look can be made again, so failing to keep one loses nothing.
  const keep = (/** @type {Look} */ look) => store.keepLook(id, { ...look, model, attempts }).catch(() => {});
  await keep(failure("looking at it was interrupted"));
  const photo = await store.get("photos", id);
  const look = photo ? await lookAt(photo, context) : failure("it was removed");
  await keep(look);
  return look;
}

/** @param {Blob} photo @param {Model} model @returns {Promise<Look>} */
async function askServer(photo, model) {
  const body = new FormData();
  body.append("photo", photo, "photo");
  const response = await fetch(`look?model_id=${model.id}`, { method: "POST", body }).catch(() => null);
  if (!response) return failure("barkid serve does not answer");
  const answer = await response.json();
  return response.ok ? answer : failure(answer.detail);
}

/** @param {string} error @returns {Look} */
const failure = (error) => ({ status: "error", error, warnings: [] });
