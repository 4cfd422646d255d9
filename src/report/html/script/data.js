// The profile, and the indexes that lead from one part of it to another.

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
const { run, routines, labels, lines, sampling } = data;

for (const line of lines) {
  line.count ??= 0;
  line.own ??= 0;
  line.inclusive ??= 0;
  line.loops ??= [];
  line.branches ??= [];
  line.globals ??= [];
  line.texts ??= [];
  line.waits ??= [];
}

const ranLines = lines.filter((line) => line.ran);
const routineNamed = new Map(routines.map((routine) => [routine.name, routine]));
const lineNamed = new Map(lines.map((line) => [line.name, line]));
const labelNamed = new Map(labels.map((label) => [label.name, label]));
const linesOfRoutine = indexBy(lines, (line) => routines[line.routine]);
const linesOfLabel = indexBy(lines, labelOf);
const dearestCalls = descending(data.calls, (call) => call.inCaller);
const callsAt = indexBy(dearestCalls, (call) => lines[call.site]);
const callsFrom = indexBy(dearestCalls, (call) => labelOf(lines[call.site]));
const callsTo = indexBy(
  descending(data.calls, (call) => call.inCallee),
  (call) => labels[call.callee],
);
const samplesAt = new Map(sampling?.lines.map((group) => [lineNamed.get(group.name), group]));

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Line} line */
function labelOf(line) {
  return line.label === undefined ? undefined : labels[line.label];
}

/** @template Item, Key @param {Item[]} items @param {(item: Item) => Key} key @returns {(key: Key) => Item[]} */
function indexBy(items, key) {
  const groups = Map.groupBy(items, key);
  return (wanted) => groups.get(wanted) ?? [];
}

/** @template Item @param {Item[]} items @param {(item: Item) => number} amount */
function descending(items, amount) {
  return items.toSorted((one, other) => amount(other) - amount(one));
}

/** @template Item @param {Item[]} items @param {(item: Item) => number} amount */
function sum(items, amount) {
  return items.reduce((total, item) => total + amount(item), 0);
}

/** @template Item @param {Item[]} items @param {(item: Item) => number} amount */
function largest(items, amount) {
  return items.reduce((most, item) => Math.max(most, amount(item)), 0);
}
