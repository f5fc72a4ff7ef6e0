// Where a tree stands. The phone's position is the tree's only if the person is there.

import { button, fill, h, note, small } from "./dom.js";
import { GOOD_METRES, ROUGH_METRES, watchPosition } from "./position.js";
import { setField } from "./trees.js";

/** @param {Context} context @param {Tree} tree */
export function positionPanel({ left }, tree) {
  const element = h("section");
  let search = /** @type {AbortController | null} */ (null);
  let trouble = "";
  left.addEventListener("abort", () => search?.abort());

  async function locate() {
    const toBeat = tree.position?.accuracy ?? Infinity;
    if (search || left.aborted || toBeat <= GOOD_METRES) return;
    search = new AbortController();
    draw();
    trouble = await watchPosition(search.signal, toBeat, (fix) => setField(tree, "position", fix).then(draw));
    search = null;
    draw();
  }

  function clear() {
    search?.abort();
    setField(tree, "position", null).then(draw);
  }

  function draw() {
    const fix = tree.position;
    const words = fix ? `${fix.latitude.toFixed(5)}, ${fix.longitude.toFixed(5)} ± ${Math.ceil(fix.accuracy)} m` : "No position";
    const isRough = fix !== null && fix.accuracy > ROUGH_METRES;
    fill(element,
      h("p", {}, h("b", {}, words), small(search ? "Finding the position. Stay by the tree." : trouble)),
      isRough && note(false, "This position is rough"),
      (!fix || isRough) && !search && button("I am at this tree: use GPS", locate),
      fix && button("Clear the position", clear));
  }

  draw();
  return { element, locate };
}
