// The trees' positions, to scale, with no base map: the page asks the network for nothing.

const METRES_PER_DEGREE = 111320;
const MAP_MARGIN = 22;

function addShape(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return { middle: (low + high) / 2, span: Math.max(high - low, 10) };
}

// Returns each tree's dot.
function drawMap(svg, trees, onPick) {
  svg.replaceChildren();
  const [latitude, longitude] = trees[0].position;
  const eastward = METRES_PER_DEGREE * Math.cos((latitude * Math.PI) / 180);
  const east = trees.map((tree) => (((tree.position[1] - longitude + 540) % 360) - 180) * eastward);
  const north = trees.map((tree) => (tree.position[0] - latitude) * METRES_PER_DEGREE);
  const [across, up] = [extent(east), extent(north)];
  const { width, height } = svg.getBoundingClientRect();
  const scale = Math.min((width - 2 * MAP_MARGIN) / across.span, (height - 2 * MAP_MARGIN) / up.span);

  const dots = new Map();
  // Backwards, so that the doubtful trees, which come first, are drawn on top.
  for (let index = trees.length - 1; index >= 0; index--) {
    const dot = addShape(svg, "circle", {
      cx: width / 2 + (east[index] - across.middle) * scale,
      cy: height / 2 - (north[index] - up.middle) * scale,
      r: trees.length > 300 ? 3 : 6,
    });
    addShape(dot, "title", {}, trees[index].name);
    dot.addEventListener("click", () => onPick(trees[index]));
    dots.set(trees[index], dot);
  }

  const metres = 10 ** Math.floor(Math.log10(width / 3 / scale));
  const end = 8 + metres * scale;
  addShape(svg, "line", { x1: 8, x2: end, y1: height - 8, y2: height - 8 });
  addShape(svg, "text", { x: end + 5, y: height - 4 }, metres < 1000 ? `${metres} m` : `${metres / 1000} km`);
  addShape(svg, "text", { x: width - 28, y: 16 }, "N ↑");
  return dots;
}
