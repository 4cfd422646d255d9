// Where the reader is. The fragment holds all of it, as `#view?setting=value`, so links, bookmarks and the browser's
// history work by themselves. A link adds a step to the history; a change of setting amends the current one.

const place = { view: "", settings: new URLSearchParams() };
/** Browsers limit how often the history may be amended, and a key may be held down. */
const AMEND_DELAY = 200;
let amendTimer = 0;

function readPlace() {
  clearTimeout(amendTimer);
  const [view, query] = location.hash.slice(1).split("?");
  place.view = view;
  place.settings = new URLSearchParams(query);
}

/** @param {string} view @param {Record<string, string> | URLSearchParams} [settings] */
function address(view, settings) {
  const query = String(new URLSearchParams(settings));
  return `#${view}${query && "?"}${query}`;
}

/** @param {string} name */
function setting(name) {
  return place.settings.get(name) ?? "";
}

/** @param {string} name @param {string} value */
function amend(name, value) {
  if (value) place.settings.set(name, value);
  else place.settings.delete(name);
  clearTimeout(amendTimer);
  amendTimer = setTimeout(savePlace, AMEND_DELAY);
}

/** Must run before the reader leaves a place. */
function savePlace() {
  clearTimeout(amendTimer);
  history.replaceState(history.state, "", address(place.view, place.settings));
}

/** @param {string | undefined} href */
function go(href) {
  savePlace();
  if (href) location.hash = href;
}

/** Plain content, if there is nowhere to go. @param {string | undefined} href @param {Content[]} content */
function link(href, ...content) {
  return href ? Object.assign(el("a", "", content), { href }) : el("span", "", content);
}

/** @param {Line | undefined} line */
function lineAddress(line) {
  return line && address("source", { line: line.name });
}

/** @param {Label | undefined} label */
function labelAddress(label) {
  return label && lineAddress(linesOfLabel(label)[0]);
}

/** @param {Routine} routine */
function routineAddress(routine) {
  return address("source", { routine: routine.name });
}

/** `label^routine`, with the routine quieter. @param {string} name @returns {Content} */
function entryName(name) {
  const caret = name.indexOf("^");
  return caret > 0 ? [name.slice(0, caret), el("span", "routine", name.slice(caret))] : name;
}

/** @param {Line} line */
function lineLink(line) {
  return link(lineAddress(line), entryName(line.name));
}

/** @param {Label} label */
function labelLink(label) {
  return link(labelAddress(label), entryName(label.name));
}

/** @param {string} name */
function globalLink(name) {
  return link(address("globals", { q: name }), name);
}

/** The box that `/` leads to; its text is the setting `q`. @param {string} placeholder @param {() => void} update */
function searchBox(placeholder, update) {
  const box = Object.assign(el("input", ""), { id: "search", type: "search", spellcheck: false, autocomplete: "off" });
  Object.assign(box, { placeholder, ariaLabel: placeholder, value: setting("q") });
  box.addEventListener("input", () => {
    amend("q", box.value);
    update();
  });
  return el("label", "search", box, el("kbd", "", "/"));
}

/** Whether a text holds what is being searched for, in either case. @returns {(text: string) => boolean} */
function searched() {
  const wanted = setting("q").trim().toLowerCase();
  return (text) => text.toLowerCase().includes(wanted);
}
