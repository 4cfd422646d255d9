// The tabs, the keys, and drawing the view that the fragment names.

/** @template Row @param {string} name @param {Table<Row>} table @param {string} [title] @returns {View} */
function tableTab(name, table, title = table.title) {
  return { name, title, isShown: table.rows.length > 0, draw: () => tablesView(null, fullTable(table)) };
}

/** @type {View[]} */
const views = [
  { name: "diff", title: "Diff", isShown: data.diff !== null, draw: diffView },
  { name: "overview", title: "Overview", isShown: true, draw: overviewView },
  { name: "flame", title: "Flame graph", isShown: hasFlame, draw: flameView },
  { name: "source", title: "Source", isShown: lines.length > 0, draw: sourceView },
  tableTab("labels", labelTable(true)),
  tableTab("lines", lineTable(true)),
  tableTab("loops", loopTable()),
  { name: "globals", title: "Globals", isShown: data.globals.length > 0, draw: globalsView },
  tableTab("waits", waitTable()),
  tableTab("texts", textTable(), "XECUTE"),
  { name: "samples", title: "Samples", isShown: sampling !== null, draw: samplesView },
  { name: "coverage", title: "Coverage", isShown: data.coverage !== null, draw: coverageView },
].filter((view) => view.isShown);

/** How far each step of the history was scrolled. A step's state is its key here. @type {Map<number, number>} */
const scrolled = new Map();
let step = 0;
/** @type {Record<string, () => void>} */
let keys = {};

function drawPlace() {
  scrolled.set(step, scrollY);
  readPlace();
  step = history.state ?? Math.random();
  history.replaceState(step, "");
  const view = views.find((it) => it.name === place.view) ?? views[0];
  place.view = view.name;
  fill(
    byId("tabs"),
    views.map((it) => Object.assign(link(address(it.name), it.title), { ariaCurrent: String(it === view) })),
  );
  const drawn = view.draw();
  fill(byId("view"), drawn.content);
  keys = { ...commonKeys(views.indexOf(view)), ...drawn.keys };
  for (const current of document.querySelectorAll("[aria-current=true]")) current.scrollIntoView({ block: "nearest" });
  scrollTo(0, scrolled.get(step) ?? 0);
  if (!scrolled.has(step) && drawn.target && drawn.target.getBoundingClientRect().bottom > 0.7 * innerHeight) {
    drawn.target.scrollIntoView({ block: "center" });
  }
}

/** Focuses a link in a later or an earlier row of the tables. @param {1 | -1} direction */
function focusRow(direction) {
  const links = [...document.querySelectorAll(".grid tr")]
    .map((row) => row.querySelector("a"))
    .filter((it) => it !== null);
  const current = links.findIndex((it) => it.closest("tr")?.contains(document.activeElement));
  links[Math.max(current + direction, 0)]?.focus();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @param {number} current the position of the view that is shown @returns {typeof keys} */
function commonKeys(current) {
  const open = (/** @type {number} */ index) => () => go(address(views[index % views.length].name));
  return {
    ...Object.fromEntries(views.map((_, index) => [index + 1, open(index)])),
    "[": open(current + views.length - 1),
    "]": open(current + 1),
    "/": () => document.getElementById("search")?.focus(),
    "?": () => byId("keys").togglePopover(),
    j: () => focusRow(1),
    k: () => focusRow(-1),
    t: switchTheme,
  };
}

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const { key, target } = event;
  // AltGr, which some keyboards need for brackets, may show as Ctrl and Alt.
  if ((event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph")) return;
  if (target instanceof HTMLInputElement) {
    if (key === "Enter" || (key === "Escape" && !target.value)) target.blur();
    return;
  }
  const isForBrowser =
    key === "Enter" ? target !== document.body : key === "Escape" && byId("keys").matches(":popover-open");
  if (isForBrowser || !Object.hasOwn(keys, key)) return;
  event.preventDefault();
  keys[key]();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", drawPlace);
addEventListener("keydown", pressKey);
addEventListener("click", ({ target }) => target instanceof Element && target.closest("a") && savePlace());
byId("theme").addEventListener("click", switchTheme);
drawPlace();
