// Positions as metres on a flat plan, which is true enough across a survey.

/** @typedef {[latitude: number, longitude: number]} Position */

const METRES_PER_DEGREE = 111_320;

/** @param {Position} origin @param {Position} position @returns {[east: number, north: number]} */
export function metresFrom([latitude, longitude], position) {
  const degreesEast = ((position[1] - longitude + 540) % 360) - 180;
  return [degreesEast * METRES_PER_DEGREE * Math.cos((latitude * Math.PI) / 180), (position[0] - latitude) * METRES_PER_DEGREE];
}

/** @param {number[]} values @param {number} share */
export const quantile = (values, share) => Float64Array.from(values).sort()[Math.floor(share * (values.length - 1))];

/** @param {number} metres */
export const inWords = (metres) =>
  metres < 1000 ? `${Math.round(metres)} m` : `${(metres / 1000).toLocaleString("en", { maximumFractionDigits: 1 })} km`;
