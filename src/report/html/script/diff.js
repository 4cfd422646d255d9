// What changed since an older profile. Every other view shows the new one.

const showAmount = data.diff?.by === "time" ? showTime : showCount;
const changeOfLine = new Map(
  data.diff?.lines.filter((it) => it.status !== "vanished").map((it) => [it.name, it.change]),
);

/** @param {Change} change */
function changeSize(change) {
  return Math.abs(change.new - change.old);
}

/** @param {Change} change @param {string} size */
function signed(change, size) {
  if (change.new === change.old) return size;
  return change.new < change.old ? el("span", "better", `−${size}`) : el("span", "worse", `+${size}`);
}

/** @param {Change} change */
function showChange(change) {
  return signed(change, showAmount(changeSize(change)));
}

/** @param {Change} change */
function showGrowth(change) {
  return change.old === 0 && change.new > 0 ? "from 0" : signed(change, showShare(changeSize(change), change.old));
}

/** @param {Line} line */
function changeAt(line) {
  const change = changeOfLine.get(line.name);
  return change && showChange(change);
}

/** @template {Changed} Row @param {string} title @param {(name: string) => string | undefined} href @returns {Column<Row>[]} */
function changeColumns(title, href) {
  /** @type {Column<Row>["cell"]} */
  const cell = ({ change }, most) =>
    shareCell(
      bar(changeSize(change), most, change.new < change.old ? "better" : "worse"),
      showGrowth(change),
      showChange(change),
    );
  return [
    { title: "Change", kind: "share", key: (row) => changeSize(row.change), cell },
    numberColumn("Old", (row) => row.change.old, showAmount),
    numberColumn("New", (row) => row.change.new, showAmount),
    wordColumn(
      "Code",
      ({ status }) => (status === "kept" ? "" : status),
      ({ status }) => status !== "kept" && el("span", "note", status),
    ),
    nameColumn(
      title,
      (row) => row.name,
      ({ name, status }) => link(status === "vanished" ? undefined : href(name), entryName(name)),
    ),
  ];
}

function diffView() {
  const diff = /** @type {Diff} */ (data.diff);
  const what = diff.by === "count" ? "lines run and FOR passes" : `self time (${run.measure})`;
  const above = [
    el("div", "title", el("h1", "", `Changes in ${what}`), el("span", "muted", "the other views show the new profile")),
    caveatList(diff.caveats),
    el(
      "div",
      "stats",
      stat("Old", showAmount(diff.total.old)),
      stat("New", showAmount(diff.total.new)),
      stat("Change", showChange(diff.total), showGrowth(diff.total)),
    ),
  ];
  if (diff.labels.length + diff.lines.length === 0)
    return { content: el("div", "sheet", above, el("p", "empty", "No change.")) };
  return tablesView(
    above,
    fullTable(
      {
        title: "Labels",
        rows: diff.labels,
        columns: changeColumns("Label", (name) => labelAddress(labelNamed.get(name))),
      },
      FEW_ROWS,
    ),
    fullTable({
      title: "Lines",
      rows: diff.lines,
      columns: [
        ...changeColumns("Line", (name) => lineAddress(lineNamed.get(name))),
        wordColumn("Was", (row) => row.old_name ?? ""),
        // The comparison trims the source, so only the name tells whether it begins with a label.
        codeColumn(
          "Source",
          (row) => row.source,
          (row) => excerpt(row.source, row.name.includes("+") ? "command" : "label"),
        ),
      ],
    }),
  );
}
