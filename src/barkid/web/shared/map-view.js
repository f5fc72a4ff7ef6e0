// Which part of the ground the map shows.

import { metresFrom, quantile } from "./geometry.js";
import { Store } from "./store.js";

/** @import {Position} from "./geometry.js" */
/** @typedef {{position: Position | null}} Placed */
/** The map's centre in metres, and its pixels to a metre. @typedef {{east: number, north: number, scale: number}} Frame */
/** @template Tree @typedef {{tree: Tree, east: number, north: number}} Point */
/** `frame` is null until the person moves the map. @typedef {{width: number, height: number, frame: Frame | null}} State */

const MARGIN = 26;
const LEAST_SPAN_METRES = 10;
// A point is far off if it is beyond both of these, the first a multiple of most trees' distance from the middle.
const FAR_FACTOR = 4;
const FAR_METRES = 100;
const [LEAST_SCALE, MOST_SCALE] = [1e-6, 200];

/** @template {Placed} Tree @extends {Store<State>} */
export class MapView extends Store {
  /** @type {Tree[]} */
  #trees = [];
  /** @type {Point<Tree>[]} */
  points = [];
  /** Without those that are far off, as from a stale fix. @type {Point<Tree>[]} */
  #mostPoints = [];

  constructor() {
    super({ width: 0, height: 0, frame: null });
  }

  /** A new list brings the map back to a view that fits it. @param {Tree[]} trees */
  setTrees(trees) {
    if (trees === this.#trees) return;
    this.#trees = trees;
    const located = trees.flatMap((tree) => (tree.position ? [{ tree, position: tree.position }] : []));
    const middle = /** @type {Position} */ ([0, 1].map((axis) => quantile(located.map(({ position }) => position[axis]), 0.5)));
    this.points = located.map(({ tree, position }) => {
      const [east, north] = metresFrom(middle, position);
      return { tree, east, north };
    });
    const distances = this.points.map(({ east, north }) => Math.hypot(east, north));
    const reach = distances.length < 3 ? Infinity : Math.max(FAR_METRES, FAR_FACTOR * quantile(distances, 0.75));
    this.#mostPoints = this.points.filter((_, index) => distances[index] <= reach);
    this.state.frame = null;
  }

  get frame() {
    return this.state.frame ?? this.#fitted(this.#mostPoints);
  }

  /** Each point in pixels from the top left corner, if it is on the map. */
  get dots() {
    const [{ width, height }, { east, north, scale }] = [this.state, this.frame];
    return this.points
      .map((point) => ({ tree: point.tree, x: width / 2 + (point.east - east) * scale, y: height / 2 - (point.north - north) * scale }))
      .filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height);
  }

  showAll() {
    this.update({ frame: this.#fitted(this.points) });
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const { east, north, scale } = this.frame;
    this.update({ frame: { east: east - dx / scale, north: north + dy / scale, scale } });
  }

  /** The point that is (x, y) pixels from the centre stays where it is. @param {number} factor */
  zoom(factor, x = 0, y = 0) {
    const { east, north, scale: before } = this.frame;
    const scale = Math.max(LEAST_SCALE, Math.min(MOST_SCALE, before * factor));
    const shift = 1 / before - 1 / scale;
    this.update({ frame: { east: east + x * shift, north: north - y * shift, scale } });
  }

  /** @param {Point<Tree>[]} points @returns {Frame} */
  #fitted(points) {
    /** @param {"east" | "north"} axis @param {number} pixels */
    function fit(axis, pixels) {
      let [low, high] = [Infinity, -Infinity];
      for (const point of points) [low, high] = [Math.min(low, point[axis]), Math.max(high, point[axis])];
      return { middle: (low + high) / 2, scale: Math.max(1, pixels - 2 * MARGIN) / Math.max(high - low, LEAST_SPAN_METRES) };
    }
    const [across, up] = [fit("east", this.state.width), fit("north", this.state.height)];
    return { east: across.middle, north: up.middle, scale: Math.min(across.scale, up.scale) };
  }
}
