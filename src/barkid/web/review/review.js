// A person's decisions: kept in the browser until they are saved as a table.

class Review {
  constructor(trees, onStorageFailure) {
    this.trees = trees;
    this.onStorageFailure = onStorageFailure;
    this.decisions = new Map();
    this.reload();
  }

  // A key for each tree, so that two tabs, or a report made again, lose nothing.
  static key(tree) {
    return `barkid-review:${tree.id}`;
  }

  reload() {
    try {
      for (const tree of this.trees) {
        const stored = JSON.parse(localStorage.getItem(Review.key(tree)));
        // A decision made before the table gave this tree its present name is out of date.
        if (stored && stored.replaces === tree.confirmed) this.decisions.set(tree, stored);
      }
    } catch {
      this.onStorageFailure();
    }
  }

  nameOf(tree) {
    return this.decisions.has(tree) ? this.decisions.get(tree).name : tree.confirmed;
  }

  decide(tree, name, saved = false) {
    const decision = { name, replaces: tree.confirmed, saved };
    this.decisions.set(tree, decision);
    try {
      localStorage.setItem(Review.key(tree), JSON.stringify(decision));
    } catch {
      this.onStorageFailure();
    }
  }

  get unsaved() {
    return [...this.decisions.values()].filter((decision) => !decision.saved).length;
  }

  saveTable(header) {
    const rows = [header];
    for (const tree of this.trees) {
      const name = (this.nameOf(tree) ?? "").replace(/^'*[=+\-@]/, "'$&"); // Not a formula.
      const { paths, rest } = tree.cells;
      for (const path of paths.length ? paths : [""]) rows.push([tree.cells.tree, path, name, ...rest]);
    }
    const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
    const lines = rows.map((row) => `${row.map(quoted).join(",")}\r\n`);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    link.download = "review.csv";
    link.click();
    for (const [tree, decision] of this.decisions) this.decide(tree, decision.name, true);
  }
}
