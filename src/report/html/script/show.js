// Elements, and numbers as the text reports show them. Nothing in the script parses markup, so text stays text.

const COUNT_FORMAT = new Intl.NumberFormat("en-US");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} content
 */
function el(tag, className, ...content) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  append(element, content);
  return element;
}

/** @param {Element} parent @param {Content} content */
function append(parent, content) {
  if (Array.isArray(content)) for (const part of content) append(parent, part);
  else if (content) parent.append(content);
}

/** @param {Element} parent @param {Content[]} content */
function fill(parent, ...content) {
  parent.replaceChildren();
  append(parent, content);
}

/** @template {HTMLElement} E @param {string} title @param {E} element */
function titled(title, element) {
  element.title = title;
  return element;
}

/** @param {string} className @param {Content} content @param {() => void} action */
function button(className, content, action) {
  const element = el("button", className, content);
  element.addEventListener("click", action);
  return element;
}

/** Gives the style sheet a fraction, as `--part`. @template {HTMLElement} E @param {number} part @param {E} element */
function withPart(part, element) {
  element.style.setProperty("--part", part.toFixed(3));
  return element;
}

/** @param {number} part @param {number} whole @param {string} [className] */
function bar(part, whole, className = "") {
  return withPart(fraction(part, whole), el("span", `bar ${className}`));
}

/** @param {number} part @param {number} whole */
function fraction(part, whole) {
  return part / Math.max(whole, 1);
}

/** @param {number} count */
function showCount(count) {
  return COUNT_FORMAT.format(count);
}

/** `1 call`, `2 calls`. @param {number} count @param {string} noun */
function counted(count, noun) {
  const ending = noun.endsWith("s") ? "es" : "s";
  return `${showCount(count)} ${noun}${count === 1 ? "" : ending}`;
}

/** Three or four figures, in the unit that suits them. @param {number} nanoseconds */
function showTime(nanoseconds) {
  if (nanoseconds < 1000) return nanoseconds ? `${nanoseconds} ns` : "0";
  const [unit, size] = nanoseconds < 999_500 ? ["µs", 1e3] : nanoseconds < 999_500_000 ? ["ms", 1e6] : ["s", 1e9];
  const amount = nanoseconds / size;
  return `${amount.toFixed([99.95, 9.995].filter((limit) => amount < limit).length)} ${unit}`;
}

/** @param {number} part @param {number} whole */
function showShare(part, whole) {
  return `${(100 * fraction(part, whole)).toFixed(1)}%`;
}

/** The end of a native procedure's path, which is the part that tells most. @param {string} name */
function shortName(name) {
  return name
    .split("::")
    .slice(-2)
    .join("::")
    .replace(/<impl |>(?=::)/g, "");
}

/** Leaves out those that are absent. @param {(string | false | null)[]} phrases */
function dotted(...phrases) {
  return phrases.filter(Boolean).join(" · ");
}

/** @param {string} title @param {Content[]} beside */
function heading(title, ...beside) {
  return el("div", "heading", el("h2", "", title), beside);
}

/** One large figure. @param {string} title @param {Content} figure @param {Content} [remark] */
function stat(title, figure, remark) {
  return el("div", "stat", el("div", "muted", title), el("div", "figure", figure), el("div", "muted", remark));
}

/** @param {string[]} caveats */
function caveatList(caveats) {
  const items = caveats.map((caveat) => el("li", "", caveat));
  return items.length > 0 && el("ul", "caveats", items);
}
