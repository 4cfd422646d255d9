// Tables that sort and filter, and the kinds of column that they have.

/** Only this many rows are drawn at first, which keeps a view quick whatever the profile's size. */
const ROWS_AT_ONCE = 100;
/** For a table that has another beneath it. */
const FEW_ROWS = 12;
const NAME_ORDER = new Intl.Collator("en", { numeric: true });

/** @template Row @param {string} title @param {(row: Row) => number} key @param {(amount: number) => Content} show @returns {Column<Row>} */
function numberColumn(title, key, show) {
  return { title, key, kind: "number", cell: (row) => (key(row) ? show(key(row)) : el("span", "faint", "0")) };
}

/** @template Row @param {string} title @param {(row: Row) => number} key */
function countColumn(title, key) {
  return numberColumn(title, key, showCount);
}

/** An amount, after its bar and its share of `whole`.
 * @template Row @param {string} title @param {(row: Row) => number} key
 * @param {{whole?: number, show?: (amount: number) => string, tone?: string}} [options] @returns {Column<Row>} */
function shareColumn(title, key, { whole = run.total, show = showTime, tone = "" } = {}) {
  /** @type {Column<Row>["cell"]} */
  const cell = (row, most) => shareCell(bar(key(row), most, tone), showShare(key(row), whole), show(key(row)));
  return { title, key, cell, kind: "share" };
}

/** @param {Content} drawn @param {Content} percent @param {Content} amount */
function shareCell(drawn, percent, amount) {
  return el("div", "", drawn, el("span", "percent", percent), el("span", "amount", amount));
}

/** @template Row @param {string} title @param {(row: Row) => string} key @param {(row: Row) => Content} [cell] @returns {Column<Row>} */
function nameColumn(title, key, cell = key) {
  return { title, key, cell, kind: "name" };
}

/** @template Row @param {string} title @param {(row: Row) => string} key @param {(row: Row) => Content} [cell] @returns {Column<Row>} */
function wordColumn(title, key, cell = key) {
  return { title, key, cell, kind: "word" };
}

/** @template Row @param {string} title @param {(row: Row) => string} key @param {(row: Row) => Content} cell @returns {Column<Row>} */
function codeColumn(title, key, cell) {
  return { title, key, cell, kind: "code" };
}

/** A line's name, and its source. @template Row @param {(row: Row) => Line} line @returns {Column<Row>[]} */
function lineColumns(line) {
  return [
    nameColumn(
      "Line",
      (row) => line(row).name,
      (row) => lineLink(line(row)),
    ),
    codeColumn(
      "Source",
      (row) => line(row).text,
      (row) => excerpt(line(row).text, "label"),
    ),
  ];
}

/** The columns that are wanted and not empty. @template Row @param {Table<Row>} table */
function usedColumns({ rows, columns }) {
  return columns.filter((it) => it !== false).filter((it, index) => index === 0 || rows.some((row) => it.key(row)));
}

/** @template Row @param {Row[]} rows @param {Column<Row>} column @param {boolean} isReversed */
function sorted(rows, { key }, isReversed) {
  const keyed = rows.map((row) => ({ row, key: key(row) }));
  const sign = isReversed ? -1 : 1;
  keyed.sort(
    ({ key: one }, { key: other }) =>
      sign * (typeof one === "number" ? Number(other) - one : NAME_ORDER.compare(one, String(other))),
  );
  return keyed.map(({ row }) => row);
}

/** @template Row @param {Column<Row>[]} columns @param {Content} head @param {Row[]} all @param {number} limit */
function grid(columns, head, all, limit) {
  const most = columns.map(({ kind, key }) => (kind === "share" ? largest(all, (row) => Number(key(row))) : 0));
  /** @param {Row} row */
  const cells = (row) => columns.map((column, index) => el("td", column.kind, column.cell(row, most[index])));
  const body = all.slice(0, limit).map((row) => el("tr", "", cells(row)));
  return el("div", "grid", el("table", "", el("thead", "", el("tr", "", head)), el("tbody", "", body)));
}

/** The first few rows, and a link to the view that has them all.
 * @template Row @param {Table<Row>} table @param {number} limit @param {string} view */
function briefTable(table, limit, view) {
  if (table.rows.length === 0) return null;
  const columns = usedColumns(table);
  const head = columns.map((column) => el("th", column.kind, column.title));
  const all = link(address(view), `All ${showCount(table.rows.length)} →`);
  return el(
    "section",
    "",
    heading(table.title, all),
    grid(columns, head, sorted(table.rows, columns[0], false), limit),
  );
}

/** A table whose order and length are settings of the place. The result draws it under the current filter.
 * @template Row @param {Table<Row>} table @returns {() => HTMLElement} */
function fullTable(table, firstRows = ROWS_AT_ONCE) {
  const [section, columns] = [el("section", ""), usedColumns(table)];
  const [sortSetting, rowsSetting] = ["sort", "rows"].map((name) => `${table.title}.${name}`.toLowerCase());
  /** @param {string} name @param {string} value @param {string} focused */
  const change = (name, value, focused) => {
    amend(name, value);
    /** @type {HTMLElement | null} */ (draw().querySelector(focused))?.focus({ preventScroll: true });
  };
  const draw = () => {
    const matches = searched();
    const isWanted = (/** @type {Row} */ row) =>
      columns.some(({ key }) => typeof key(row) === "string" && matches(String(key(row))));
    const rows = setting("q") ? table.rows.filter(isWanted) : table.rows;
    const isReversed = setting(sortSetting).startsWith("-");
    const order = columns.find((it) => it.title === setting(sortSetting).replace(/^-/, "")) ?? columns[0];
    const head = columns.map((column) => {
      const next = column === order && !isReversed ? `-${column.title}` : column.title;
      const cell = el(
        "th",
        column.kind,
        button("", column.title, () => change(sortSetting, next, "[aria-sort] button")),
      );
      const isNumeric = ["number", "share"].includes(column.kind);
      if (column === order) cell.ariaSort = isNumeric === isReversed ? "ascending" : "descending";
      return cell;
    });
    const limit = Math.max(Number(setting(rowsSetting)) || 0, firstRows);
    const size = `${rows.length < table.rows.length ? `${showCount(rows.length)} of ` : ""}${showCount(table.rows.length)}`;
    fill(
      section,
      heading(table.title, el("span", "muted", size)),
      rows.length > 0
        ? grid(columns, head, sorted(rows, order, isReversed), limit)
        : el("p", "empty", "Nothing matches."),
      rows.length > limit &&
        button("more", `Show more of the other ${showCount(rows.length - limit)}`, () =>
          change(rowsSetting, String(2 * limit + ROWS_AT_ONCE), ".more"),
        ),
    );
    section.hidden = table.rows.length === 0;
    return section;
  };
  return draw;
}

/** A view of tables under one filter. @param {Content} above @param {(() => HTMLElement)[]} tables @returns {Drawn} */
function tablesView(above, ...tables) {
  const draw = () => tables.map((table) => table());
  return { content: el("div", "sheet", above, el("div", "tables", searchBox("Filter", draw), draw())) };
}
