// Where a tree stands: in a word at the top of its screen, and in full further down.

import { button, h } from "../shared/dom.js";
import { locating } from "./locating.js";
import { small, warning } from "./parts.js";
import { metresApart, ROUGH_METRES } from "./position.js";
import { lacksPosition } from "./record.js";

/** @param {number} metres */
const distance = (metres) => (metres < 1000 ? `${Math.ceil(metres)} m` : `${(metres / 1000).toFixed(1)} km`);

/** It stays on the screen, and leads to the panel. @param {Tree} tree */
export function positionBadge(tree) {
  const { position } = tree;
  if (!position && !lacksPosition(tree) && !locating.state.search) return null;
  const words = position ? `GPS ± ${distance(position.accuracy)}` : locating.state.search ? "Wait for GPS" : "No position";
  const isGood = position && position.accuracy <= ROUGH_METRES;
  return button(words, () => document.getElementById("position")?.scrollIntoView({ block: "center" }), isGood ? "badge" : "badge warning");
}

/** @param {Tree} tree */
export function positionPanel({ id, number, position }) {
  const { search, outcome, elsewhere } = locating.state;
  const place = position && `${position.latitude.toFixed(5)}, ${position.longitude.toFixed(5)} ± ${distance(position.accuracy)}`;
  const clear = () => confirm(`Clear the position of tree ${number}?`) && locating.clear(id);
  return h("section", { id: "position" },
    h("p", { role: "status" },
      h("b", {}, place || "No position"),
      small(search ? "Finding the position. Stay by the tree." : outcome || (!position && "If a photo holds a position, barkid will use that."))),
    position && position.accuracy > ROUGH_METRES && warning("This position is rough"),
    position && elsewhere
      ? warning(`You are ${distance(metresApart(elsewhere, position))} from this tree's position`,
        small(`Your own position is good to ${distance(elsewhere.accuracy)}.`),
        h("div", { className: "row" }, button("Leave it there", () => locating.stay()), button("Move it here", () => locating.moveHere(id), "danger")))
      : !search && button("I am at this tree: use GPS", () => locating.useGps(id)),
    position && button("Clear the position", clear, "quiet"));
}
