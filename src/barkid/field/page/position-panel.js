// Where a tree stands. The phone's position is the tree's only if the person is there.

import { button, fill, h, small } from "./dom.js";
import { watchPosition } from "./position.js";
import { setField } from "./trees.js";

/** @param {Context} context @param {Tree} tree */
export function positionPanel({ left }, tree) {
  const element = h("section");
  let search = /** @type {AbortController | null} */ (null);
  let trouble = "";
  left.addEventListener("abort", () => search?.abort());

  async function locate() {
    if (search || left.aborted) return;
    search = new AbortController();
    draw();
    trouble = await watchPosition(search.signal, (fix) => setField(tree, "position", fix).then(draw));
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
    fill(element,
      h("p", {}, h("b", {}, words), small(search ? "Finding the position. Stay by the tree." : trouble)),
      fix ? button("Clear the position", clear) : !search && button("I am at this tree: use GPS", locate));
  }

  draw();
  return { element, locate };
}
