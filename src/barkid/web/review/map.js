// The listed trees' positions, to scale, with no base map: the page asks the network for nothing.

import { button, count, h } from "../shared/dom.js";
import { panAndZoom } from "../shared/gestures.js";
import { showTree } from "./actions.js";
import { inWords } from "./geometry.js";
import { STATE_WORDS, stateOf } from "./trees.js";

/** @import {Page} from "./types.js" */
/** @typedef {Page["mapView"]["dots"]} Dots */

const REACH_PIXELS = 20;
const CROWD = 300;

/** @param {Page} page */
export function map(page) {
  const { place, mapView } = page;
  mapView.setTrees(place.listed);
  const { dots, points } = mapView;
  const [outside, unplaced] = [points.length - dots.length, place.listed.length - points.length];
  return h("section", { className: "card" },
    h("div", { className: "map-heading", "data-repeats": "" },
      h("h2", {}, "Positions"),
      points.length > 0 && [
        mapView.state.frame && button("Reset", () => mapView.update({ frame: null })),
        h("button", { ariaLabel: "Zoom the map out", onclick: () => mapView.zoom(1 / 2) }, "−"),
        h("button", { ariaLabel: "Zoom the map in", onclick: () => mapView.zoom(2) }, "+"),
      ]),
    page.survey.trees.some((tree) => tree.position) && [
      drawing(page, dots),
      h("p", { className: "legend muted" }, Object.entries(STATE_WORDS).map(([state, word]) => h("span", { className: `key ${state}` }, word))),
    ],
    h("p", { id: "map-note", className: "muted" },
      unplaced > 0 && `${count(unplaced, "tree has", "trees have")} no position. `,
      outside > 0 && [`${count(outside, "tree is", "trees are")} outside this view. `, button("Show every position", () => mapView.showAll(), "link")]));
}

/** @param {Page} page @param {Dots} dots */
function drawing(page, dots) {
  const { decisions, place, mapView } = page;
  const { current } = place;
  const ringed = dots.find(({ tree }) => tree === current);
  /** One path for each state, as thousands of circles would slow every render. @type {Record<string, string>} */
  const paths = Object.fromEntries(Object.keys(STATE_WORDS).map((state) => [state, ""]));
  for (const { tree, x, y } of dots) paths[stateOf(decisions, tree)] += `M${Math.round(x)} ${Math.round(y)}h.1`;
  return h("svg",
    {
      id: "map",
      role: "img",
      ariaLabel: `The positions of ${count(dots.length, "tree")}, north up`,
      onmount: (/** @type {SVGElement} */ svg) => follow(mapView, svg),
      onclick: (/** @type {MouseEvent} */ event) => showTree(page, treeAt(dots, event)),
    },
    Object.entries(paths).map(([state, d]) => h("path", { className: state, d, "stroke-width": dots.length > CROWD ? 5 : 11 })),
    ringed && h("circle", { cx: ringed.x, cy: ringed.y, r: 9 }),
    mapView.points.length > 0 && scaleBar(mapView),
    h("text", { x: 8, y: 16 }, "N ↑"));
}

/** @param {Page["mapView"]} mapView @param {SVGElement} svg */
function follow(mapView, svg) {
  panAndZoom(svg, { pan: mapView.pan.bind(mapView), zoom: mapView.zoom.bind(mapView), wheelNeedsCtrl: true });
  // In the next frame, as a render from within the observer would resize what it observes.
  new ResizeObserver(() => requestAnimationFrame(() => mapView.update({ width: svg.clientWidth, height: svg.clientHeight }))).observe(svg);
}

/** @param {Dots} dots @param {MouseEvent} event */
function treeAt(dots, event) {
  const { left, top } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  const near = dots.map(({ tree, x, y }) => ({ tree, pixels: Math.hypot(left + x - event.clientX, top + y - event.clientY) }));
  return near.filter(({ pixels }) => pixels < REACH_PIXELS).sort((a, b) => a.pixels - b.pixels)[0]?.tree;
}

/** @param {Page["mapView"]} mapView */
function scaleBar({ state: { width, height }, frame: { scale } }) {
  const metres = 10 ** Math.max(0, Math.floor(Math.log10(width / 3 / scale)));
  const end = 8 + metres * scale;
  return [
    h("line", { x1: 8, x2: end, y1: height - 8, y2: height - 8 }),
    h("text", { className: "scale", x: end + 5, y: height - 4 }, inWords(metres)),
  ];
}
