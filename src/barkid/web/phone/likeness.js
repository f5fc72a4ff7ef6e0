// Which of the crew's named trees a tree is most like. The features come whitened, and of length 1,
// from the model's whitening graph. tests/field_app/test_app_learning.py holds this to NumPy.

/** @param {Float32Array} a @param {Float32Array} b */
function dot(a, b) {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
  return sum;
}

/**
 * A species' likeness is halfway between the cosine to its mean and the cosine to its nearest tree.
 * The mean evens out odd trees, and the nearest serves a species whose young and old bark differ.
 * @template {{species: string, whitened: Float32Array}} Named
 * @param {Float32Array} tree @param {Named[]} named
 * @returns {{species: string, likeness: number, nearest: Named}[]} Most alike first.
 */
export function rankSpecies(tree, named) {
  /** @type {Map<string, {sum: Float32Array, nearest: Named, cosine: number}>} */
  const bySpecies = new Map();
  for (const example of named) {
    const { species, whitened } = example;
    const cosine = dot(tree, whitened);
    const entry = bySpecies.get(species) ?? { sum: new Float32Array(tree.length), nearest: example, cosine };
    const { sum } = entry;
    for (let at = 0; at < sum.length; at++) sum[at] += whitened[at];
    bySpecies.set(species, cosine > entry.cosine ? { sum, nearest: example, cosine } : entry);
  }
  const ranked = [...bySpecies].map(([species, { sum, nearest, cosine }]) => {
    const toMean = dot(tree, sum) / (Math.sqrt(dot(sum, sum)) || 1);
    return { species, nearest, likeness: (toMean + cosine) / 2 };
  });
  return ranked.sort((a, b) => b.likeness - a.likeness);
}
