// The phone's position, while the person stands at the tree.

const PATIENCE_MS = 45_000;
const GOOD_METRES = 5;

/**
 * Reports each better fix. It stops when they leave, since a later fix would be the next tree's.
 * @param {AbortSignal} left @param {(fix: Fix) => void} onFix @returns {Promise<string>} Why there is none, or "".
 */
export function watchPosition(left, onFix) {
  return new Promise((resolve) => {
    let best = Infinity;
    const stop = (/** @type {string} */ cause) => {
      navigator.geolocation.clearWatch(watch);
      resolve(best < Infinity ? "" : cause);
    };
    const watch = navigator.geolocation.watchPosition(
      ({ coords: { latitude, longitude, accuracy } }) => {
        if (accuracy < best) onFix({ latitude, longitude, accuracy: (best = accuracy) });
        if (best <= GOOD_METRES) stop("");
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
