// The phone's position, while the person stands at the tree.

const PATIENCE_MS = 30_000;
export const GOOD_METRES = 5;
export const ROUGH_METRES = 50;
const METRES_PER_DEGREE = 111_000;

/** People walk on while the search runs, so a fix must be clearly better, and agree with the last. @param {Fix} fix @param {Fix} last */
function refines(fix, last) {
  const east = (fix.longitude - last.longitude) * Math.cos((last.latitude * Math.PI) / 180);
  const apart = Math.hypot(fix.latitude - last.latitude, east) * METRES_PER_DEGREE;
  return fix.accuracy < 0.8 * last.accuracy && apart <= last.accuracy;
}

/**
 * Reports each better fix. It stops when they leave, since a later fix would be the next tree's.
 * @param {AbortSignal} left @param {number} toBeat The accuracy of the position that the tree has.
 * @param {(fix: Fix) => void} onFix @returns {Promise<string>} Why there is none, or "".
 */
export function watchPosition(left, toBeat, onFix) {
  return new Promise((resolve) => {
    let best = /** @type {Fix | null} */ (null);
    const stop = (/** @type {string} */ cause) => {
      navigator.geolocation.clearWatch(watch);
      resolve(best || toBeat < Infinity ? "" : cause);
    };
    const watch = navigator.geolocation.watchPosition(
      ({ coords: { latitude, longitude, accuracy } }) => {
        const fix = { latitude, longitude, accuracy };
        if (best ? refines(fix, best) : accuracy < toBeat) onFix((best = fix));
        if (accuracy <= GOOD_METRES) stop("");
      },
      (error) => error.code === error.PERMISSION_DENIED && stop("Location is not allowed for this app."),
      { enableHighAccuracy: true, maximumAge: 0 },
    );
    setTimeout(() => stop("No GPS fix came. Try where there is more sky."), PATIENCE_MS);
    left.addEventListener("abort", () => stop(""));
    // A fix that comes after the phone leaves a pocket may be from anywhere.
    document.addEventListener("visibilitychange", () => document.hidden && stop(""), { signal: left });
  });
}
