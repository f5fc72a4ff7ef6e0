// The survey report. Users' text only ever reaches the page as text nodes.

const PAGE_SIZE = 40;
const STATE_WORDS = {
  identified: "Identified",
  confirmed: "Confirmed",
  uncertain: "Uncertain",
  unfamiliar: "Unfamiliar",
  error: "Unreadable",
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const commonNames = new Map(Object.entries(data.species));
const review = new Review(data.trees, () => (byId("storage-failed").hidden = false));
const view = { group: null, picked: null, matches: [], shown: 0, dots: new Map() };

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const folded = (text) => text.normalize("NFKC").toLowerCase();
const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const stateOf = (tree) => (review.nameOf(tree) ? "confirmed" : tree.status);
const speciesOf = (tree) => review.nameOf(tree) ?? tree.species;
const groupOf = (tree) => speciesOf(tree) ?? `(${STATE_WORDS[tree.status].toLowerCase()})`;
const isDoubtful = (tree) => !review.nameOf(tree) && (tree.status !== "identified" || tree.flagged);
const withCommonName = (name) => (commonNames.get(name) ? `${name} (${commonNames.get(name)})` : name);
const percent = (share) => (share < 0.005 ? "under 1%" : `${Math.min(Math.round(share * 100), 99)}%`);

function doubtRank(tree) {
  if (tree.confirmed) return 5;
  if (tree.flagged) return 0;
  return { uncertain: 1, unfamiliar: 2, error: 3, identified: 4 }[tree.status];
}

// Sorted once, so that a card stays under the pointer when it is confirmed.
const sureness = (tree) => tree.candidates[0]?.probability ?? 0;
const ordered = [...data.trees].sort((a, b) => doubtRank(a) - doubtRank(b) || sureness(a) - sureness(b));
const located = ordered.filter((tree) => tree.position);

function searchText(tree) {
  const named = speciesOf(tree) ? [speciesOf(tree)] : tree.candidates.map((each) => each.species);
  const columns = tree.columns.map(([, value]) => value);
  const words = [tree.name, tree.recorded, ...named.map(withCommonName), ...tree.warnings, ...columns];
  return folded([...words, ...tree.cells.paths].join(" "));
}

function headline(tree) {
  if (review.nameOf(tree)) return `${withCommonName(review.nameOf(tree))}, by a person`;
  if (tree.species) return withCommonName(tree.species);
  if (tree.genus) return `Genus ${tree.genus}; the species is uncertain.`;
  return {
    uncertain: "The model is not sure. If you know, choose a name.",
    unfamiliar: "Not bark, another species, or unlike the photos that the model learned from.",
    error: "No photo could be read.",
  }[tree.status];
}

// "acer RUBRUM" becomes the model's own spelling, so that it does not start a new species.
function knownSpelling(typed) {
  const known = [...commonNames.keys()].find((name) => folded(name) === folded(typed));
  return known ?? typed;
}

function treeCard(tree) {
  const card = element("article", { className: `tree card ${stateOf(tree)}` });
  const decide = (name) => {
    review.decide(tree, name);
    const replacement = treeCard(tree);
    card.replaceWith(replacement);
    replacement.querySelector("button").focus({ preventScroll: true });
    showSummary();
  };
  const choices = tree.candidates.map(({ species, probability }) =>
    element(
      "button",
      { title: `Confirm as ${species}`, ariaPressed: String(species === review.nameOf(tree)), onclick: () => decide(species) },
      `${species} · ${percent(probability)}`,
    ),
  );
  const placeholder = choices.length ? "Another species" : "Its species, if you know it";
  const input = element("input", { placeholder, ariaLabel: `Species of ${tree.name}` });
  input.setAttribute("list", "species");
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = input.value.trim().replace(/\s+/g, " ");
    if (typed || tree.species) decide(knownSpelling(typed || tree.species));
    else input.focus();
  };
  const undo = review.nameOf(tree) && element("button", { type: "button", onclick: () => decide(null) }, "Undo");
  const details = [
    plural(tree.cells.paths.length, "photo"),
    tree.recorded && `recorded as ${tree.recorded}`,
    tree.takenAt?.slice(0, 16).replace("T", " "),
    tree.position?.map((degrees) => degrees.toFixed(5)).join(", "),
    ...tree.columns.map(([name, value]) => `${name}: ${value}`),
  ];
  const badge = element("span", { className: "badge" }, STATE_WORDS[stateOf(tree)]);
  const photos = tree.thumbnails.map(([path, src]) => element("img", { src, alt: path, title: path }));
  card.append(
    element("div", { className: "photos" }, ...photos),
    element(
      "div",
      {},
      element("h3", {}, element("span", { className: "name" }, tree.name), badge),
      element("p", { className: "headline" }, headline(tree)),
      tree.warnings.length && element("p", { className: "warning" }, `⚠ ${tree.warnings.join("; ")}`),
      element("p", { className: "details muted" }, details.filter(Boolean).join(" · ")),
      element("div", { className: "choices" }, ...choices),
      element("form", { onsubmit }, input, element("button", {}, "Confirm"), undo),
    ),
  );
  return card;
}

function showSummary() {
  const doubtful = data.trees.filter(isDoubtful).length;
  byId("totals").textContent = `${plural(data.trees.length, "tree")}, ${doubtful.toLocaleString("en")} needing review.`;
  byId("unsaved").textContent = review.unsaved ? `${plural(review.unsaved, "change")} not yet in a saved table` : "";
  for (const [tree, dot] of view.dots) dot.setAttribute("class", stateOf(tree));

  const groups = new Map();
  for (const tree of data.trees) {
    const state = speciesOf(tree) ? "identified" : tree.status;
    groups.set(groupOf(tree), { state, count: (groups.get(groupOf(tree))?.count ?? 0) + 1 });
  }
  const unnamed = (group) => Number(group.state !== "identified");
  const rows = [...groups].sort(([, a], [, b]) => unnamed(a) - unnamed(b) || b.count - a.count);
  const most = Math.max(...rows.map(([, group]) => group.count));
  byId("counts").replaceChildren(
    ...rows.map(([name, { state, count }]) => {
      const onclick = () => {
        view.group = view.group === name ? null : name;
        showSummary();
        showTrees();
      };
      const properties = { className: state, ariaPressed: String(view.group === name), onclick };
      const row = element("button", properties, element("span", {}, withCommonName(name)), element("b", {}, String(count)));
      row.style.setProperty("--share", `${(100 * count) / most}%`);
      return row;
    }),
  );
}

function showTrees(picked = null) {
  const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const filter = byId("filter").value;
  const matches = (tree) =>
    (!filter || (filter === "doubtful" ? isDoubtful(tree) : stateOf(tree) === filter)) &&
    (!view.group || groupOf(tree) === view.group) &&
    words.every((word) => searchText(tree).includes(word));
  Object.assign(view, { picked, matches: picked ? [picked] : ordered.filter(matches), shown: 0 });
  byId("trees").replaceChildren();
  showMore();
}

function showMore() {
  const page = view.matches.slice(view.shown, view.shown + PAGE_SIZE);
  view.shown += page.length;
  byId("trees").append(...page.map(treeCard));
  byId("more").hidden = !view.picked && view.shown === view.matches.length;
  byId("more").textContent = view.picked ? "Show the other trees" : "Show more";
  byId("showing").textContent = view.picked
    ? "The tree picked on the plot."
    : `Showing ${view.shown} of ${plural(view.matches.length, "tree")}, doubtful ones first.`;
}

function showMap() {
  if (!located.length) return;
  view.dots = drawMap(byId("map"), located, (tree) => {
    showTrees(tree);
    byId("trees").scrollIntoView({ block: "center" });
  });
}

const unplaced = data.trees.length - located.length;
const keys = Object.entries(STATE_WORDS).map(([state, word]) => element("span", { className: `key ${state}` }, word));
byId("map").toggleAttribute("hidden", !located.length);
byId("map-note").append(...(located.length ? keys : []), unplaced ? `${plural(unplaced, "tree")} without a position.` : "");
byId("species").append(...[...commonNames].map(([value, common]) => element("option", { value }, common)));
byId("search").addEventListener("input", () => showTrees());
byId("filter").addEventListener("change", () => showTrees());
byId("more").addEventListener("click", () => (view.picked ? showTrees() : showMore()));
byId("save").addEventListener("click", () => {
  review.saveTable(data.header);
  showSummary();
});
addEventListener("resize", () => {
  showMap();
  showSummary();
});
addEventListener("storage", () => {
  review.reload();
  showSummary();
  showTrees();
});
showMap();
showSummary();
showTrees();
