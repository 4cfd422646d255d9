// The flame graph, with callers above their callees. Only frames that are wide enough to see become elements.
// A frame is known by its position; 0 stands for the whole run.

/** @type {Subject[]} */
const subjects = [...data.flame.subjects, { name: "all", kind: "call", label: null }];
/** @type {Frame[]} */
const flameFrames = [[subjects.length - 1, -1, 0, run.total, 0, 0], ...data.flame.frames];
/** Fractions of the graph's width. */
const [NARROWEST_FRAME, NARROWEST_CAPTION] = [0.001, 0.024];

/** @param {number} index */
function frameAt(index) {
  const [subject, depth, start, total, own, entries] = flameFrames[index];
  const { name, kind, label } = subjects[subject];
  return {
    index,
    name,
    kind,
    label: label === null ? undefined : labels[label],
    row: depth + 1,
    start,
    total,
    own,
    entries,
  };
}

/** @param {number} index */
function depthAt(index) {
  return flameFrames[index]?.[1] ?? -Infinity;
}

/** The position after a frame and all that is beneath it. @param {number} index */
function frameEnd(index) {
  let end = index + 1;
  while (depthAt(end) > depthAt(index)) end++;
  return end;
}

/** From the frame's parent up. @param {number} index */
function ancestors(index) {
  const found = [];
  for (let at = index - 1; at >= 0; at--) {
    if (depthAt(at) < depthAt(found.at(-1) ?? index)) found.push(at);
  }
  return found;
}

/** @param {number} index @returns {Content} */
function frameFacts(index) {
  const { name, kind, label, total, own, entries } = frameAt(index);
  // Without a trace, even waits are counted in samples.
  const noun = label?.jumps ? "time" : run.hasCounts ? kind : "sample";
  const facts = dotted(
    `${showTime(total)} (${showShare(total, run.total)})`,
    label !== undefined && `self ${showTime(own)}`,
    entries > 0 && counted(entries, noun),
  );
  return [el("b", "", entryName(name)), el("span", "muted", facts)];
}

/** Draws `zoom` across the whole width, beneath its ancestors.
 * @param {number} zoom @param {number} mostRows */
function flameGraph(zoom, mostRows) {
  const [graph, tip, whole] = [el("div", "flame"), el("div", "tip"), frameAt(zoom)];
  /** @type {Map<EventTarget | null, ReturnType<typeof frameAt>>} */
  const drawn = new Map();
  /** @param {ReturnType<typeof frameAt>} frame @param {number} left @param {number} width */
  const add = (frame, left, width) => {
    const caption = width >= NARROWEST_CAPTION && (frame.label ? entryName(frame.name) : shortName(frame.name));
    const element = el("a", `frame ${frame.kind}`, caption);
    element.classList.toggle("above", frame.index < zoom || frame.index === 0);
    Object.assign(element, {
      href: `#flame?zoom=${frame.index}`,
      tabIndex: frame.index === zoom ? 0 : -1,
      ariaLabel: frame.name,
    });
    const heat = Math.sqrt(fraction(frame.label?.own ?? 0, labels[0].own));
    element.style.cssText = `left:${100 * left}%;width:${100 * width}%;--row:${frame.row};--part:${heat.toFixed(2)}`;
    graph.append(element);
    drawn.set(element, frame);
  };
  for (const index of ancestors(zoom).reverse()) add(frameAt(index), 0, 1);
  add(whole, 0, 1);
  for (let index = zoom + 1, end = frameEnd(zoom); index < end; index++) {
    const frame = frameAt(index);
    const width = fraction(frame.total, whole.total);
    if (width >= NARROWEST_FRAME && frame.row < mostRows)
      add(frame, fraction(frame.start - whole.start, whole.total), width);
  }
  graph.style.setProperty("--rows", String(largest([...drawn.values()], (frame) => frame.row) + 1));

  /** @param {Event} event */
  const frameOf = (event) => drawn.get(/** @type {Element} */ (event.target).closest(".frame"));
  /** @param {Event} event @param {number} x @param {number} y */
  const showTip = (event, x, y) => {
    const frame = frameOf(event);
    fill(tip, frame && frameFacts(frame.index));
    tip.style.left = `${Math.max(8, Math.min(x, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${y + tip.offsetHeight > innerHeight ? y - tip.offsetHeight - 32 : y}px`;
  };
  graph.addEventListener("mousemove", (event) => showTip(event, event.clientX + 12, event.clientY + 18));
  graph.addEventListener("focusin", (event) => {
    const { left, bottom } = /** @type {Element} */ (event.target).getBoundingClientRect();
    showTip(event, left, bottom + 6);
  });
  for (const type of ["mouseleave", "focusout"]) graph.addEventListener(type, () => fill(tip));
  return { content: [graph, tip], drawn: /** @type {Map<HTMLAnchorElement, ReturnType<typeof frameAt>>} */ (drawn) };
}

/** The time in frames whose subject is wanted, counting none twice. @param {boolean[]} isWanted */
function matchedTime(isWanted) {
  let time = 0;
  for (let index = 1; index < flameFrames.length; ) {
    const [subject, , , total] = flameFrames[index];
    if (isWanted[subject]) time += total;
    index = isWanted[subject] ? frameEnd(index) : index + 1;
  }
  return time;
}

function flameLegend() {
  const has = (/** @type {string} */ kind) => subjects.some((subject) => subject.kind === kind);
  return el(
    "span",
    "legend muted",
    el("span", "", el("i", "swatch"), "the label's self time"),
    has("wait") && el("span", "", el("i", "swatch wait"), "waits"),
    has("sample") && el("span", "", el("i", "swatch sample"), "native code"),
  );
}

/** @returns {Drawn} */
function flameView() {
  const zoom = Number(setting("zoom")) in flameFrames ? Number(setting("zoom")) : 0;
  const { content, drawn } = flameGraph(zoom, Infinity);
  const [elements, matched] = [[...drawn.keys()], el("span", "muted")];
  /** @param {number} index */
  const zoomAddress = (index) => address("flame", { zoom: String(index), ...(setting("q") && { q: setting("q") }) });
  const search = () => {
    const wanted = setting("q").trim();
    // A label's whole name finds that label alone.
    const matches = labelNamed.has(wanted) ? (/** @type {string} */ name) => name === wanted : searched();
    const isSearching = wanted !== "";
    for (const [element, frame] of drawn) {
      element.href = zoomAddress(frame.index);
      element.dataset.match = isSearching ? String(frame.index > 0 && matches(frame.name)) : "";
    }
    const time = isSearching ? matchedTime(subjects.map((subject) => matches(subject.name))) : 0;
    fill(matched, isSearching && `Matches ${showTime(time)}, ${showShare(time, run.total)} of the run`);
  };
  search();

  const zoomed = elements.find((element) => drawn.get(element)?.index === zoom);
  const focused = () => elements.find((element) => element === document.activeElement);
  const current = () => drawn.get(/** @type {HTMLAnchorElement} */ (focused() ?? zoomed)) ?? frameAt(zoom);
  /** Focuses the nearest frame, later or earlier, that is `rows` further down. @param {boolean} isLater @param {number} rows */
  const move = (isLater, rows) => () => {
    const { index, row } = current();
    const [first, end] = isLater ? [index + 1, rows ? frameEnd(index) : Infinity] : [0, index];
    const found = [...drawn].filter(([, it]) => it.row === row + rows && it.index >= first && it.index < end);
    (focused() ? found.at(isLater ? 0 : -1)?.[0] : zoomed)?.focus();
  };
  const source = labelAddress(frameAt(zoom).label);
  const about = el(
    "div",
    "about",
    frameFacts(zoom),
    source && link(source, "Source"),
    zoom > 0 && link("#flame", "Zoom out"),
  );
  return {
    content: el(
      "div",
      "sheet wide",
      el("div", "toolbar", about, matched, searchBox("Search frames", search)),
      content,
      flameLegend(),
    ),
    target: zoomed,
    keys: {
      ArrowLeft: move(false, 0),
      ArrowRight: move(true, 0),
      ArrowUp: move(false, -1),
      ArrowDown: move(true, 1),
      k: move(false, -1),
      j: move(true, 1),
      s: () => go(labelAddress(current().label)),
      Escape: () => zoom > 0 && go(zoomAddress(0)),
    },
  };
}
