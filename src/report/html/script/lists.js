// What each table lists. The overview shows the first rows of some, with fewer columns.

/** @param {boolean} isFull @returns {Table<Label>} */
function labelTable(isFull) {
  return {
    title: "Labels",
    rows: labels,
    columns: [
      shareColumn("Self", (label) => label.own),
      isFull && run.measure !== "CPU" && numberColumn("Self CPU", (label) => label.ownCpu, showTime),
      run.hasCallers &&
        (isFull
          ? shareColumn("Inclusive", (label) => label.inclusive, { tone: "quiet" })
          : numberColumn("Inclusive", (label) => label.inclusive, showTime)),
      countColumn("Calls", (label) => label.calls),
      countColumn("Jumps", (label) => label.jumps),
      isFull && countColumn("Lines run", (label) => label.linesRun),
      isFull && countColumn("Global refs", (label) => label.references),
      nameColumn("Label", (label) => label.name, labelLink),
    ],
  };
}

/** @param {boolean} isFull @returns {Table<Line>} */
function lineTable(isFull) {
  return {
    title: "Lines",
    rows: ranLines,
    columns: [
      shareColumn("Self", (line) => line.own),
      isFull && run.hasCallers && numberColumn("Inclusive", (line) => line.inclusive, showTime),
      countColumn("Count", (line) => line.count),
      isFull && countColumn("Global refs", (line) => sum(line.globals, (use) => use.references)),
      ...lineColumns((/** @type {Line} */ line) => line),
    ],
  };
}

/** One row for each item of each line that ran. @template Item @param {(line: Line) => Item[]} items */
function perLine(items) {
  return ranLines.flatMap((line) => items(line).map((item, index) => ({ line, item, index })));
}

const loopRows = perLine((line) => line.loops).filter((row) => row.item > 0);
const waitRows = perLine((line) => line.waits);
const textRows = perLine((line) => line.texts);

/** @returns {Table<typeof loopRows[0]>} */
function loopTable() {
  return {
    title: "Loops",
    rows: loopRows,
    columns: [
      countColumn("Passes", (row) => row.item),
      loopRows.some((row) => row.index > 0) && countColumn("Level", (row) => row.index + 1),
      countColumn("Count", (row) => row.line.count),
      ...lineColumns((/** @type {{line: Line}} */ row) => row.line),
    ],
  };
}

/** @returns {Table<typeof waitRows[0]>} */
function waitTable() {
  return {
    title: "Waits",
    rows: waitRows,
    columns: [
      shareColumn("Elapsed", (row) => row.item.elapsed, { whole: run.elapsed, tone: "wait" }),
      countColumn("Count", (row) => row.item.count),
      wordColumn("Built-in", (row) => row.item.name),
      ...lineColumns((/** @type {{line: Line}} */ row) => row.line),
    ],
  };
}

/** @returns {Table<typeof textRows[0]>} */
function textTable() {
  return {
    title: "XECUTE and indirection",
    rows: textRows,
    columns: [
      countColumn("Count", (row) => row.item.count),
      wordColumn("Kind", (row) => row.item.kind),
      nameColumn(
        "Line",
        (row) => row.line.name,
        (row) => lineLink(row.line),
      ),
      codeColumn(
        "Text",
        (row) => row.item.text,
        (row) => textExcerpt(row.item),
      ),
    ],
  };
}

const globalReferences = sum(data.globals, (use) => use.references);

/** @template Row @param {(row: Row) => GlobalUse} use @returns {Column<Row>[]} */
function useColumns(use) {
  return [
    shareColumn("References", (row) => use(row).references, {
      whole: globalReferences,
      show: showCount,
      tone: "quiet",
    }),
    countColumn("Reads", (row) => use(row).reads),
    countColumn("Writes", (row) => use(row).writes),
    countColumn("Kills", (row) => use(row).kills),
    nameColumn(
      "Global",
      (row) => use(row).name,
      (row) => globalLink(use(row).name),
    ),
  ];
}

/** @param {boolean} isFull @returns {Table<GlobalUse>} */
function globalTable(isFull) {
  return {
    title: "Globals",
    rows: data.globals,
    columns: [
      ...useColumns((/** @type {GlobalUse} */ use) => use),
      isFull &&
        nameColumn(
          "Most from",
          (use) => lines[use.busiest].name,
          (use) => lineLink(lines[use.busiest]),
        ),
    ],
  };
}

function globalsView() {
  const rows = perLine((line) => line.globals);
  /** @type {Column<typeof rows[0]>[]} */
  const columns = [
    ...useColumns((/** @type {{item: GlobalUse}} */ row) => row.item),
    ...lineColumns((/** @type {{line: Line}} */ row) => row.line),
  ];
  return tablesView(null, fullTable(globalTable(true), FEW_ROWS), fullTable({ title: "By line", rows, columns }));
}

/** @template {{count: number}} Row @returns {Column<Row>} */
function samplesColumn() {
  return shareColumn("Samples", (row) => row.count, { whole: sampling?.total, show: showCount, tone: "sample" });
}

/** @param {SampleGroup[]} groups */
function procedureRows(groups) {
  return groups.flatMap((group) => group.procedures.map(([name, count]) => ({ group: group.name, name, count })));
}

/** @param {boolean} isFull @returns {Table<ReturnType<typeof procedureRows>[0]>} */
function procedureTable(isFull) {
  return {
    title: "Native procedures",
    rows: procedureRows(sampling?.modules ?? []),
    columns: [
      samplesColumn(),
      isFull && nameColumn("Module", (row) => row.group),
      nameColumn("Procedure", (row) => row.name),
    ],
  };
}

function samplesView() {
  const { total, waiting, lost, rate, modules, lines: sampled } = /** @type {Sampling} */ (sampling);
  const stats = el(
    "div",
    "stats",
    stat("Samples", showCount(total), `at ${showCount(rate)} Hz`),
    stat("Waiting", showCount(waiting), showShare(waiting, total)),
    stat("Lost", showCount(lost), "in no count"),
  );
  return tablesView(
    stats,
    fullTable(
      { title: "Modules", rows: modules, columns: [samplesColumn(), nameColumn("Module", (row) => row.name)] },
      FEW_ROWS,
    ),
    fullTable(procedureTable(true), FEW_ROWS),
    fullTable({
      title: "By M line",
      rows: procedureRows(sampled),
      columns: [
        samplesColumn(),
        nameColumn(
          "Line",
          (row) => row.group,
          (row) => link(lineAddress(lineNamed.get(row.group)), entryName(row.group)),
        ),
        nameColumn("Procedure", (row) => row.name),
      ],
    }),
  );
}

/** @param {Ratio} ratio */
function showRatio({ hit, found }) {
  return `${showCount(hit)} of ${showCount(found)}`;
}

/** @param {string} title @param {Ratio} ratio */
function coverageStat(title, ratio) {
  return ratio.found > 0 && stat(title, showShare(ratio.hit, ratio.found), showRatio(ratio));
}

function coverageView() {
  const all = /** @type {Coverage} */ (data.coverage);
  const rows = routines.flatMap((routine) => (routine.coverage ? [{ routine, ...routine.coverage }] : []));
  /** @param {string} title @param {keyof Coverage} kind @returns {Column<typeof rows[0]>} */
  const ratioColumn = (title, kind) => ({
    title,
    kind: "share",
    key: (row) => fraction(row[kind].hit, row[kind].found),
    cell: ({ [kind]: it }) =>
      it.found > 0 && shareCell(bar(it.hit, it.found, "covered"), showShare(it.hit, it.found), showRatio(it)),
  });
  return tablesView(
    el(
      "div",
      "stats",
      coverageStat("Lines", all.lines),
      coverageStat("Labels", all.labels),
      coverageStat("Branches", all.branches),
    ),
    fullTable({
      title: "Routines",
      rows,
      columns: [
        countColumn("Lines not run", (row) => row.lines.found - row.lines.hit),
        ratioColumn("Lines", "lines"),
        ratioColumn("Labels", "labels"),
        ratioColumn("Branches", "branches"),
        nameColumn(
          "Routine",
          (row) => row.routine.name,
          ({ routine }) =>
            link(
              lineAddress(linesOfRoutine(routine).find((line) => line.missed)) ?? routineAddress(routine),
              routine.name,
            ),
        ),
      ],
    }),
  );
}
