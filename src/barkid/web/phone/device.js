// Whether the app will work with no signal, and whether the browser will keep its records.

import { Store } from "../shared/store.js";
import { route } from "./route.js";
import { setup } from "./setup.js";

const RETRIES = 3;
const RETRY_MS = 2000;

/**
 * @typedef {object} DeviceState
 * @property {"checking" | "impossible" | "downloading" | "incomplete" | "complete"} offlineCopy
 * @property {ServiceWorker | null} update A newer app, downloaded and waiting.
 * @property {number} freeBytes
 * @property {boolean} keepsRecords
 */

/** @extends {Store<DeviceState>} */
class Device extends Store {
  /** @type {ServiceWorkerRegistration | undefined} */
  #registration;
  #retriesLeft = RETRIES;

  constructor() {
    super({ offlineCopy: "checking", update: null, freeBytes: Infinity, keepsRecords: true });
  }

  start() {
    const check = () => {
      this.#checkStorage();
      if (setup.engine === "browser") this.checkOfflineCopy();
    };
    route.addEventListener("arrive", () => route.state.screen === "home" && check());
    addEventListener("online", check);
    check();
  }

  /** It also fetches whatever is missing, and looks for a newer app. */
  async checkOfflineCopy() {
    if (!navigator.serviceWorker) return this.update({ offlineCopy: "impossible" });
    const known = await navigator.serviceWorker.getRegistration().catch(() => undefined);
    // An installed app waits for no request, since on a weak signal one can hang for minutes.
    if (known?.active && known.scope === new URL(".", location.href).href) {
      this.#registration = known;
      if (navigator.onLine) known.update().catch(() => {});
    } else {
      this.update({ offlineCopy: "downloading" });
      this.#registration = await navigator.serviceWorker.register("service-worker.js", { updateViaCache: "none" }).catch(() => undefined);
    }
    this.#registration?.addEventListener("updatefound", this.#follow);
    await this.#follow();
  }

  takeUpdate() {
    const { update } = this.state;
    update?.addEventListener("statechange", () => update.state === "activated" && route.reloadWhenIdle());
    update?.postMessage("take over");
  }

  #follow = async () => {
    const { active, installing, waiting } = this.#registration ?? {};
    for (const worker of [active, installing, waiting]) worker?.addEventListener("statechange", this.#follow);
    const isActive = active?.state === "activated";
    if (!isActive && (active || installing || waiting)) return;
    // An update is offered first, as it may be the only cure for a copy that lacks a file.
    this.update({ update: waiting ?? null });
    const isComplete = isActive && (await ask(active, "is complete"));
    this.update({ offlineCopy: isComplete ? "complete" : "incomplete" });
    if (!isComplete && this.#retriesLeft-- > 0) setTimeout(() => this.checkOfflineCopy(), RETRY_MS);
  };

  async #checkStorage() {
    const { quota = Infinity, usage = 0 } = (await navigator.storage?.estimate?.().catch(() => undefined)) ?? {};
    this.update({ freeBytes: quota - usage });
    this.update({ keepsRecords: Boolean(await navigator.storage?.persist?.().catch(() => false)) });
  }
}

/** @param {ServiceWorker} worker @param {string} message @returns {Promise<boolean>} */
const ask = (worker, message) =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    worker.postMessage(message, [port2]);
  });

export const device = new Device();
