// The annotated source of one routine, between the list of routines and the inspector.

/** How many of a line's texts, and of its native procedures, are shown beneath it. The inspector has them all. */
const BENEATH_LINE = 3;
/** The part of all the samples that a line needs for its procedures to be shown beneath it. */
const NOTABLE_SAMPLES = 0.01;

/** What follows a line's code. @param {Line} line */
function notes(line) {
  /** @param {Line["branches"][0]} branch */
  const branchNote = ({ taken, skipped }) => {
    const outcome = (/** @type {string} */ mark, /** @type {number} */ count) =>
      el("span", count ? "" : "never", `${mark} ${showCount(count)}`);
    return titled(
      `${showCount(taken)} true, ${showCount(skipped)} false`,
      el("span", "note", outcome("T", taken), outcome("F", skipped)),
    );
  };
  return [
    line.loops.map((passes) => el("span", "note", counted(passes, "pass"))),
    line.branches.map(branchNote),
    line.globals.map((use) => el("span", "note", globalLink(use.name), showUse(use))),
    line.waits.map((wait) => el("span", "note wait", `${wait.name} ${showTime(wait.elapsed)}`)),
  ];
}

/** What goes beneath a line's code. @param {Line} line */
function beneath(line) {
  /** @template Item @param {Item[]} items @param {string} noun @param {(item: Item) => Content} show */
  const first = (items, noun, show) => [
    items.slice(0, BENEATH_LINE).map((item) => el("div", "beneath", show(item))),
    items.length > BENEATH_LINE && el("div", "beneath", `and ${counted(items.length - BENEATH_LINE, `other ${noun}`)}`),
  ];
  const { count: all = 0, procedures = [] } = samplesAt.get(line) ?? {};
  return [
    first(line.texts, "text", (it) => [el("span", "", `${it.kind} × ${showCount(it.count)}`), textExcerpt(it)]),
    fraction(all, sampling?.total ?? 0) >= NOTABLE_SAMPLES &&
      first(procedures, "procedure", ([name, count]) => [
        bar(count, all, "sample"),
        el("span", "samples", showCount(count)),
        el("code", "", name),
      ]),
  ];
}

/** @param {Line[]} shown @returns {{title: string, cell: (line: Line) => Content}[]} */
function figureColumns(shown) {
  /** @type {[title: string, cell: (line: Line) => Content][]} */
  const columns = [
    ["Change", (line) => changeAt(line)],
    ["Count", (line) => (line.missed || line.count > 0) && showCount(line.count)],
    ["In calls", (line) => callsAt(line).length > 0 && showTime(line.inclusive - line.own)],
    ["Self", (line) => line.ran && showTime(line.own)],
  ];
  return columns.filter(([, cell]) => shown.some(cell)).map(([title, cell]) => ({ title, cell }));
}

/** @param {Line[]} shown @returns {[HTMLElement, HTMLElement[]]} the table, and a row for each line */
function listing(shown) {
  const [columns, hottest] = [figureColumns(shown), largest(ranLines, (line) => line.own)];
  const rows = shown.map((line) => {
    const code =
      line.number === undefined
        ? el("code", "muted", line.name)
        : el("code", "", colour(line.text, "label", routines[line.routine]));
    const row = el(
      "tr",
      line.missed ? "missed" : "",
      columns.map(({ cell }) => el("td", "number", cell(line))),
      el("td", "gutter", String(line.number ?? "")),
      el("td", "text", el("div", "line", code, notes(line)), beneath(line)),
    );
    row.classList.toggle("labelled", /^[^\s;]/.test(line.text));
    return withPart(Math.sqrt(fraction(line.own, hottest)), row);
  });
  const head = el(
    "tr",
    "",
    columns.map(({ title }) => el("th", "number", title)),
    el("th", ""),
    el("th", ""),
  );
  return [el("table", "listing", el("thead", "", head), el("tbody", "", rows)), rows];
}

/** @param {Routine} current */
function routineList(current) {
  const [list, byTime] = [el("div", ""), descending(routines, (routine) => routine.own)];
  const draw = () => {
    const matches = searched();
    const wanted = byTime.filter((routine) => matches(routine.name));
    fill(
      list,
      wanted.map((routine) => {
        const item = link(
          routineAddress(routine),
          el("span", "what", routine.name || "(no routine)"),
          el("span", "muted", showShare(routine.own, run.total)),
        );
        item.ariaCurrent = String(routine === current);
        return withPart(fraction(routine.own, byTime[0].own), item);
      }),
    );
  };
  draw();
  return el("nav", "routines", searchBox("Routines", draw), list);
}

/** @param {Routine} routine @param {Line[]} shown */
function routineHeading(routine, shown) {
  const facts = dotted(
    `self ${showTime(routine.own)}`,
    routine.coverage && `${showRatio(routine.coverage.lines)} lines with code ran`,
    shown.some((line) => line.number) ? routine.path : "its source is not known; name its folder with -r",
  );
  return heading(routine.name, el("span", "muted", facts));
}

/** @returns {Drawn} */
function sourceView() {
  const named = setting("line") ? lineNamed.get(setting("line")) : undefined;
  const routine =
    (named && routines[named.routine]) ??
    (place.settings.has("routine") ? routineNamed.get(setting("routine")) : undefined) ??
    descending(routines, (it) => it.own)[0];
  const shown = linesOfRoutine(routine);
  const byHeat = descending(shown, (line) => line.own).filter((line) => line.ran);
  const [[table, rows], inspector] = [listing(shown), el("aside", "inspector")];
  let selected = named ?? byHeat[0] ?? shown[0];
  const selectedRow = () => rows[shown.indexOf(selected)];
  /** @param {Line | undefined} line */
  const select = (line) => {
    if (!line?.name) return;
    selectedRow().classList.remove("selected");
    selected = line;
    selectedRow().classList.add("selected");
    amend("line", line.name);
    fill(inspector, inspect(line));
  };
  /** @param {() => Line | undefined} choose */
  const moveTo = (choose) => () => {
    select(choose());
    selectedRow()?.scrollIntoView({ block: "nearest" });
  };
  const later = () => shown.slice(shown.indexOf(selected) + 1);
  const firstCaller = () => {
    const label = labelOf(selected);
    return label && lines[callsTo(label)[0]?.site];
  };
  select(selected);
  table.addEventListener("click", ({ target }) =>
    select(shown[rows.findIndex((row) => row.contains(/** @type {Node} */ (target)))]),
  );
  return {
    content: el(
      "div",
      "source",
      routines.length > 1 && routineList(routine),
      el("div", "middle", routineHeading(routine, shown), table),
      inspector,
    ),
    target: selectedRow(),
    keys: selected && {
      j: moveTo(() => later().find((line) => line.name)),
      k: moveTo(() => shown.slice(0, shown.indexOf(selected)).findLast((line) => line.name)),
      h: moveTo(() => byHeat[(byHeat.indexOf(selected) + 1) % byHeat.length]),
      u: moveTo(() => [...later(), ...shown].find((line) => line.missed)),
      c: () => go(lineAddress(firstCaller())),
      Enter: () => go(labelAddress(labels[callsAt(selected)[0]?.callee])),
    },
  };
}
