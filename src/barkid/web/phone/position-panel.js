// Where a tree stands: in a word at the top of its screen, and in full further down.

import { button, h } from "../shared/dom.js";
import { say } from "../shared/words.js";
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
  const words = position ? `GPS ± ${distance(position.accuracy)}` : say(locating.state.search ? "position.wait" : "position.none");
  const isGood = position && position.accuracy <= ROUGH_METRES;
  return button(words, () => document.getElementById("position")?.scrollIntoView({ block: "center" }), isGood ? "badge" : "badge warning");
}

/** @param {Tree} tree */
export function positionPanel({ id, number, position }) {
  const { search, outcome, elsewhere } = locating.state;
  const place = position && `${position.latitude.toFixed(5)}, ${position.longitude.toFixed(5)} ± ${distance(position.accuracy)}`;
  const clear = () => confirm(say("position.clearQuestion", { number })) && locating.clear(id);
  return h("section", { id: "position" },
    h("p", { role: "status" },
      h("b", {}, place || say("position.none")),
      small(search ? say("position.finding") : outcome || (!position && say("position.fromPhoto")))),
    position && position.accuracy > ROUGH_METRES && warning(say("position.rough")),
    position && elsewhere
      ? warning(say("position.away", { distance: distance(metresApart(elsewhere, position)) }),
        small(say("position.ownAccuracy", { distance: distance(elsewhere.accuracy) })),
        h("div", { className: "row" },
          button(say("position.leave"), () => locating.stay()),
          button(say("position.move"), () => locating.moveHere(id), "danger")))
      : !search && button(say("position.useGps"), () => locating.useGps(id)),
    position && button(say("position.clear"), clear, "quiet"));
}
