// Trees' positions, to scale, with no base map: the page asks the network for nothing.
//
//   treeMap(mapView, {title, name, trees, groups, groupOf, ...})   mount it with the MapView as a store
//
// A tree is anything with a `position`. Give the same array each time, or the map fits itself anew.
// Its styles are in map.css.

import { button, count, h } from "./dom.js";
import { inWords } from "./geometry.js";
import { panAndZoom } from "./gestures.js";

/** @import {MapView, Placed} from "./map-view.js" */
/** Trees of one colour. @typedef {{key: string, label: string, colour: string}} Group */
/**
 * @template Tree
 * @typedef {object} MapOptions
 * @property {string} title
 * @property {string} name What its buttons call it, such as "species map". With hyphens, it is its id.
 * @property {Tree[]} trees
 * @property {Group[]} groups With none, there is no drawing.
 * @property {(tree: Tree) => string} groupOf
 * @property {Tree} [current] It gets a ring.
 * @property {(tree: Tree) => void} [onPick]
 */

const REACH_PIXELS = 20;
const CROWD = 300;

/** @template {Placed} Tree @param {MapView<Tree>} mapView @param {MapOptions<Tree>} options */
export function treeMap(mapView, options) {
  const { title, name, trees, groups } = options;
  mapView.setTrees(trees);
  const { dots, points } = mapView;
  const [outside, unplaced] = [points.length - dots.length, trees.length - points.length];
  const id = name.replaceAll(" ", "-");
  return h("section", { className: "card map" },
    h("div", { className: "map-heading", "data-repeats": "" },
      h("h2", {}, title),
      points.length > 0 && [
        mapView.state.frame && button("Reset", () => mapView.update({ frame: null })),
        h("button", { ariaLabel: `Zoom the ${name} out`, onclick: () => mapView.zoom(1 / 2) }, "−"),
        h("button", { ariaLabel: `Zoom the ${name} in`, onclick: () => mapView.zoom(2) }, "+"),
      ]),
    groups.length > 0 && [drawing(mapView, id, dots, options), legend(groups)],
    h("p", { id: `${id}-note`, className: "map-note muted" },
      unplaced > 0 && `${count(unplaced, "tree has", "trees have")} no position. `,
      outside > 0 && [`${count(outside, "tree is", "trees are")} outside this view. `, button("Show every position", () => mapView.showAll(), "link")]));
}

/** @param {Group[]} groups */
export const legend = (groups) =>
  h("p", { className: "legend muted" }, groups.map(({ label, colour }) => h("span", { className: "key", style: { "--colour": colour } }, label)));

/** @template {Placed} Tree @param {MapView<Tree>} mapView @param {string} id @param {MapView<Tree>["dots"]} dots @param {MapOptions<Tree>} options */
function drawing(mapView, id, dots, { groups, groupOf, current, onPick }) {
  const ringed = dots.find(({ tree }) => tree === current);
  // One path for each group, as thousands of circles would slow every render.
  const paths = new Map(groups.map(({ key }) => [key, ""]));
  for (const { tree, x, y } of dots) paths.set(groupOf(tree), `${paths.get(groupOf(tree))}M${Math.round(x)} ${Math.round(y)}h.1`);
  /** @param {MouseEvent} event */
  function onclick(event) {
    const tree = treeAt(dots, event);
    if (tree) onPick?.(tree);
  }
  return h("svg",
    {
      id,
      role: "img",
      ariaLabel: `The positions of ${count(dots.length, "tree")}, north up`,
      // Paper has another width than the screen, and the page is not told of it.
      viewBox: `0 0 ${mapView.state.width} ${mapView.state.height}`,
      onmount: (/** @type {SVGElement} */ svg) => follow(mapView, svg),
      onclick,
    },
    groups.map(({ key, colour }) => h("path", { d: paths.get(key), style: { stroke: colour }, "stroke-width": dots.length > CROWD ? 5 : 11 })),
    ringed && h("circle", { cx: ringed.x, cy: ringed.y, r: 9 }),
    mapView.points.length > 0 && scaleBar(mapView),
    h("text", { x: 8, y: 16 }, "N ↑"));
}

/** @param {MapView<any>} mapView @param {SVGElement} svg */
function follow(mapView, svg) {
  panAndZoom(svg, { pan: mapView.pan.bind(mapView), zoom: mapView.zoom.bind(mapView), wheelNeedsCtrl: true });
  // In the next frame, as a render from within the observer would resize what it observes.
  new ResizeObserver(() => requestAnimationFrame(() => svg.isConnected && mapView.update({ width: svg.clientWidth, height: svg.clientHeight }))).observe(svg);
}

/** @template Tree @param {{tree: Tree, x: number, y: number}[]} dots @param {MouseEvent} event @returns {Tree | undefined} */
function treeAt(dots, event) {
  const { left, top } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  const near = dots.map(({ tree, x, y }) => ({ tree, pixels: Math.hypot(left + x - event.clientX, top + y - event.clientY) }));
  return near.filter(({ pixels }) => pixels < REACH_PIXELS).sort((a, b) => a.pixels - b.pixels)[0]?.tree;
}

/** @param {MapView<any>} mapView */
function scaleBar({ state: { width, height }, frame: { scale } }) {
  const metres = 10 ** Math.max(0, Math.floor(Math.log10(width / 3 / scale)));
  const end = 8 + metres * scale;
  return [
    h("line", { x1: 8, x2: end, y1: height - 8, y2: height - 8 }),
    h("text", { className: "scale", x: end + 5, y: height - 4 }, inWords(metres)),
  ];
}
