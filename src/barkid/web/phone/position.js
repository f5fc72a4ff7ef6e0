// The phone's position, while the person stands at the tree.

import { say } from "../shared/words.js";

const PATIENCE_MS = 30_000;
export const GOOD_METRES = 5;
export const ROUGH_METRES = 50;
const METRES_PER_DEGREE = 111_000;

/** @param {Fix} a @param {Fix} b */
export function metresApart(a, b) {
  const east = (a.longitude - b.longitude) * Math.cos((b.latitude * Math.PI) / 180);
  return Math.hypot(a.latitude - b.latitude, east) * METRES_PER_DEGREE;
}

/** People walk on while the search runs, so a fix must be clearly better, and agree with the last. @param {Fix} fix @param {Fix} last */
export const refines = (fix, last) => fix.accuracy < 0.8 * last.accuracy && metresApart(fix, last) <= last.accuracy;

/**
 * Reports the first fix, and each that refines it, until one is good or `stopped` aborts.
 * @param {AbortSignal} stopped @param {(fix: Fix) => void} onFix
 * @returns {Promise<string>} Why no fix came, or "".
 */
export function watchPosition(stopped, onFix) {
  return new Promise((resolve) => {
    if (!navigator.geolocation) return resolve(say("position.unsupported"));
    let best = /** @type {Fix | null} */ (null);
    const listening = new AbortController();
    const stop = (/** @type {string} */ cause) => {
      listening.abort();
      navigator.geolocation.clearWatch(watch);
      clearTimeout(timer);
      resolve(best ? "" : cause);
    };
    const watch = navigator.geolocation.watchPosition(
      ({ coords: { latitude, longitude, accuracy } }) => {
        const fix = { latitude, longitude, accuracy };
        if (listening.signal.aborted) return;
        if (!best || refines(fix, best)) onFix((best = fix));
        if (accuracy <= GOOD_METRES) stop("");
      },
      (error) => error.code === error.PERMISSION_DENIED && stop(say("position.denied")),
      { enableHighAccuracy: true, maximumAge: 0 },
    );
    const timer = setTimeout(() => stop(say("position.noFix")), PATIENCE_MS);
    stopped.addEventListener("abort", () => stop(""), { signal: listening.signal });
    // A fix that comes after the phone leaves a pocket may be from anywhere.
    const stopIfHidden = () => document.hidden && stop(say("position.putAway"));
    document.addEventListener("visibilitychange", stopIfHidden, { signal: listening.signal });
  });
}
