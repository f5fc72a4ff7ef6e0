// Whether the app will work with no signal, and whether the browser will keep its records.

import { button, fill, h, note, small } from "./dom.js";

const LOW_SPACE_BYTES = 500e6;

/** Safari erases a site's storage after a week, and an installed app can't see a tab's. */
export const needsInstalling = () =>
  "standalone" in navigator && !navigator.standalone && navigator.maxTouchPoints > 0;

/** Keeps itself up to date. @param {Context} context */
export function readiness({ setup, left }) {
  const [offline, storage] = [h("section"), h("section")];
  if (setup.engine === "server") fill(offline, note(true, "The model runs on this computer"));
  else watchOffline(offline, left);
  storageNotes().then((notes) => fill(storage, ...notes));
  return h("section", {}, offline, storage);
}

/** @param {HTMLElement} place @param {AbortSignal} left */
async function watchOffline(place, left) {
  const notReady = (/** @type {string} */ why) => fill(place, note(false, "Not ready for offline use", small(why)));
  if (!navigator.serviceWorker) return notReady("Open it over HTTPS, and not in a private tab.");
  const known = await navigator.serviceWorker.getRegistration();
  if (known?.active) fill(place, note(true, "Checking the offline copy…"));
  else notReady("Downloading. Keep this open while you have signal.");
  const registration = await navigator.serviceWorker.register("service-worker.js", { updateViaCache: "none" }).catch(() => known);
  if (known?.active && navigator.onLine) registration?.update().catch(() => {});
  const show = async () => {
    const { active, installing, waiting } = registration ?? {};
    for (const worker of [active, installing, waiting]) worker?.addEventListener("statechange", show, { signal: left });
    if (active?.state === "activated" && (await ask(active, "is complete"))) {
      fill(place, note(true, "Ready for offline use"), waiting && button("Update the app", () => update(waiting)));
    } else if (active?.state === "activated" || !(active || installing || waiting)) {
      notReady("The download is incomplete. Reload where you have signal.");
    }
  };
  registration?.addEventListener("updatefound", show, { signal: left });
  return show();
}

/** @param {ServiceWorker} worker @param {string} message @returns {Promise<boolean>} */
const ask = (worker, message) =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    worker.postMessage(message, [port2]);
  });

/** @param {ServiceWorker} waiting */
function update(waiting) {
  waiting.addEventListener("statechange", () => waiting.state === "activated" && location.reload());
  waiting.postMessage("take over");
}

async function storageNotes() {
  const { quota = Infinity, usage = 0 } = (await navigator.storage?.estimate()) ?? {};
  const isKept = await navigator.storage?.persist();
  return [
    quota - usage < LOW_SPACE_BYTES && note(false, `Only ${Math.round((quota - usage) / 1e6)} MB of storage is left`),
    !isKept && note(false, "Records are not protected",
      small("The browser may clear them if space runs low. Install the app from its menu, and export daily.")),
  ];
}
