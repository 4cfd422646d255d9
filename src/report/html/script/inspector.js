// The pane beside the source: all that is known of one line, and its label's callers and callees.

/** The entries of a list after this many are folded away. */
const OPEN_ENTRIES = 10;

/** One entry of a list, over a bar of its share. @param {Content} name @param {Content} remark @param {string} figure @param {number} [part] */
function entry(name, remark, figure, part = 0) {
  const what = el("span", "what", name);
  what.title = what.textContent;
  return withPart(part, el("li", "", what, el("span", "muted", remark), el("span", "amount", figure)));
}

/** @param {string} title @param {Content[]} entries @param {string} [tone] */
function entryList(title, entries, tone = "") {
  const shown = entries.filter(Boolean);
  const [open, folded] = [shown.slice(0, OPEN_ENTRIES), shown.slice(OPEN_ENTRIES)];
  const list = (/** @type {Content[]} */ items) => el("ul", `entries ${tone}`, items);
  const more =
    folded.length > 0 && el("details", "", el("summary", "muted", `${showCount(folded.length)} more`), list(folded));
  return open.length > 0 && [el("h3", "", title), list(open), more];
}

/** @param {Call} call */
function callCount(call) {
  return run.hasCounts && counted(call.count, call.isJump ? "jump" : "call");
}

/** `3 reads, 1 write`. @param {GlobalUse} use */
function showUse({ reads, writes, kills }) {
  const uses = Object.entries({ read: reads, write: writes, kill: kills }).filter(([, count]) => count > 0);
  return uses.map(([noun, count]) => counted(count, noun)).join(", ");
}

/** @param {[title: string, figure: string | false][]} figures */
function figureRow(figures) {
  const known = figures.filter(([, figure]) => figure);
  return el(
    "div",
    "figures",
    known.map(([title, figure]) => el("div", "", el("div", "muted", title), el("b", "", figure))),
  );
}

/** @param {Line} line @returns {Content} */
function lineDetails(line) {
  const title = el("h2", "", entryName(line.name));
  if (!line.ran) return [title, line.missed && el("p", "muted", "This line never ran.")];
  const samples = samplesAt.get(line);
  return [
    title,
    figureRow([
      ["Self", showTime(line.own)],
      ["Share", showShare(line.own, run.total)],
      ["Inclusive", run.hasCallers && showTime(line.inclusive)],
      ["Count", run.hasCounts && showCount(line.count)],
    ]),
    entryList(
      "Calls",
      callsAt(line).map((call) =>
        entry(
          labelLink(labels[call.callee]),
          callCount(call),
          showTime(call.inCaller),
          fraction(call.inCaller, line.inclusive),
        ),
      ),
    ),
    entryList(
      "Loops",
      line.loops.map((passes, index) =>
        entry(`FOR ${index + 1}`, `${(fraction(passes, line.count)).toFixed(1)} each time`, counted(passes, "pass")),
      ),
    ),
    entryList(
      "Conditions",
      line.branches.map(({ taken, skipped }) =>
        entry(
          `${showShare(taken, taken + skipped)} true`,
          `${showCount(taken)} true, ${showCount(skipped)} false`,
          "",
          fraction(taken, taken + skipped),
        ),
      ),
      "covered",
    ),
    entryList(
      "Globals",
      line.globals.map((use) => entry(globalLink(use.name), showUse(use), "")),
    ),
    entryList(
      "Waits",
      line.waits.map((wait) =>
        entry(wait.name, counted(wait.count, "wait"), showTime(wait.elapsed), fraction(wait.elapsed, run.elapsed)),
      ),
      "wait",
    ),
    entryList(
      "XECUTE and indirection",
      line.texts.map((it) => entry(textExcerpt(it), "", showCount(it.count))),
    ),
    samples &&
      entryList(
        "Native samples",
        samples.procedures.map(([name, count]) =>
          entry(
            titled(name, el("span", "", shortName(name))),
            showCount(count),
            showShare(count, samples.count),
            fraction(count, samples.count),
          ),
        ),
        "sample",
      ),
  ];
}

/** Each list adds up to the label's inclusive time. @param {Label} label @returns {Content} */
function labelDetails(label) {
  /** @param {Content} name @param {Content} remark @param {number} time */
  const timed = (name, remark, time) => entry(name, remark, showTime(time), fraction(time, label.inclusive));
  const callers = callsTo(label).map((call) => timed(lineLink(lines[call.site]), callCount(call), call.inCallee));
  const callees = callsFrom(label).map((call) => timed(labelLink(labels[call.callee]), callCount(call), call.inCaller));
  const start = label.root && timed("(the start)", run.hasCounts && counted(label.root[0], "call"), label.root[1]);
  return [
    el(
      "h2",
      "",
      entryName(label.name),
      run.hasCallers && link(address("flame", { q: label.name }), "In the flame graph"),
    ),
    figureRow([
      ["Self", showTime(label.own)],
      ["Share", showShare(label.own, run.total)],
      ["Inclusive", run.hasCallers && showTime(label.inclusive)],
      ["Calls", run.hasCounts && showCount(label.calls)],
      ["Jumps", label.jumps > 0 && showCount(label.jumps)],
    ]),
    run.hasCallers && entryList("Callers", [start, ...callers]),
    callees.length > 0 && entryList("Callees", [timed("(itself)", "", label.own), ...callees]),
  ];
}

/** @param {Line} line @returns {Content} */
function inspect(line) {
  const label = labelOf(line);
  return [
    el("section", "", el("div", "kicker", "Line"), lineDetails(line)),
    label && el("section", "", el("div", "kicker", "Label"), labelDetails(label)),
  ];
}
