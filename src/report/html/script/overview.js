// The first view: the totals, the top of the flame graph, and the first rows of the tables.

const OVERVIEW_FLAME_ROWS = 10;
const [OVERVIEW_ROWS, OVERVIEW_MINOR_ROWS] = [8, 5];

const hasFlame = run.hasCallers && run.total > 0;

function totals() {
  const waited = sum(waitRows, (row) => row.item.elapsed);
  const passes = sum(loopRows, (row) => row.item);
  return el(
    "div",
    "stats",
    stat("Elapsed", showTime(run.elapsed), waited > 0 && `${showTime(waited)} in waits`),
    stat("CPU", showTime(run.cpu), "user and system"),
    run.hasCounts && stat("Lines run", showCount(run.linesRun), passes > 0 && counted(passes, "FOR pass")),
    run.hasCounts && stat("Calls", showCount(run.calls), `in ${counted(labels.length, "label")}`),
    globalReferences > 0 &&
      stat("Global references", showCount(globalReferences), `to ${counted(data.globals.length, "global")}`),
    sampling && stat("Samples", showCount(sampling.total), `at ${showCount(sampling.rate)} Hz`),
    data.coverage && coverageStat("Lines covered", data.coverage.lines),
  );
}

/** @returns {Drawn} */
function overviewView() {
  const about = dotted(
    run.date,
    run.pid !== null && `process ${run.pid}`,
    run.isVirtual && "virtual clock",
    `ranked by ${run.measure} time`,
    run.overhead > 0 && `the tracer's own cost, ${showTime(run.overhead)}, has been subtracted`,
  );
  const title = el("div", "title", el("h1", "", run.title), el("span", "muted", about));
  if (labels.length === 0)
    return { content: el("div", "sheet", title, el("p", "empty", "Nothing was recorded in this profile.")) };
  const tables = [
    briefTable(labelTable(false), OVERVIEW_ROWS, "labels"),
    briefTable(lineTable(false), OVERVIEW_ROWS, "lines"),
    briefTable(globalTable(false), OVERVIEW_MINOR_ROWS, "globals"),
    briefTable(loopTable(), OVERVIEW_MINOR_ROWS, "loops"),
    briefTable(procedureTable(false), OVERVIEW_MINOR_ROWS, "samples"),
    briefTable(waitTable(), OVERVIEW_MINOR_ROWS, "waits"),
  ];
  const flame =
    hasFlame &&
    el(
      "section",
      "",
      heading("Flame graph", flameLegend(), link("#flame", "Explore →")),
      flameGraph(0, OVERVIEW_FLAME_ROWS).content,
    );
  return { content: el("div", "sheet", title, caveatList(run.caveats), totals(), flame, el("div", "pairs", tables)) };
}
