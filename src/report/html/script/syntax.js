// Colours M lightly. It needs no parser: outside strings, blanks alone tell commands from their arguments.

const TOKEN = /"[^"]*"?|[ \t]+|\$\$[%\w]*(?:\^[%\w]+)?|\$\w+|\^[%\w]+|[%\w]+(?:\^[%\w]+)?|./gsu;
/** The commands whose arguments name code, so that `^` there begins a routine's name. */
const CALLING_COMMAND = /^(?:d|do|g|goto|j|job)$/i;

/**
 * @param {string} text
 * @param {{hasLabel: boolean, callee?: (name: string) => string | undefined}} context
 *   `hasLabel` says that a word at the very start is a label. `callee` gives the address of a label that is called.
 * @returns {Content[]}
 */
function colour(text, { hasLabel, callee }) {
  /** @type {"label" | "command" | "condition" | "arguments"} */
  let expected = hasLabel ? "label" : "command";
  let isCalling = false;
  let depth = 0;
  let plain = "";
  /** @type {Content[]} */
  const parts = [];
  /** @param {Content} part */
  const add = (part) => {
    parts.push(plain, part);
    plain = "";
  };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const namesCode =
      token.startsWith("$$") || (isCalling && expected === "arguments" && depth === 0 && /^[%\w^]/.test(token));
    if (token === ";") {
      add(el("span", "comment", text.slice(index)));
      break;
    } else if (/^[ \t]/.test(token)) {
      // After a command, one blank leads to its arguments, and two to the next command.
      expected = expected === "condition" && token === " " ? "arguments" : "command";
      depth = 0;
      plain += token;
    } else if (expected === "label" && index === 0) {
      add(el("span", "label", token));
    } else if (expected === "command" && /^[a-z]/i.test(token)) {
      add(el("span", "command", token));
      expected = "condition";
      isCalling = CALLING_COMMAND.test(token);
    } else if (namesCode) {
      add(link(callee?.(token.replace("$$", "")), token));
    } else if (/^["$^]/.test(token)) {
      add(el("span", token[0] === '"' ? "string" : token[0] === "$" ? "function" : "global", token));
    } else {
      depth += Number(token === "(") - Number(token === ")");
      plain += token;
    }
  }
  return [...parts, plain];
}

/** A line in the source view, where the labels that it called are links. @param {Line} line */
function colourLine(line) {
  const own = `^${routines[line.routine].name}`;
  /** @param {string} name */
  const callee = (name) => {
    // `^routine` enters the routine's first label, whatever its name.
    const isNamed = (/** @type {Label} */ it) =>
      name[0] === "^" ? it.name.endsWith(name) : [name, name + own].includes(it.name);
    return labelAddress(
      callsAt(line)
        .map((call) => labels[call.callee])
        .find(isNamed),
    );
  };
  return colour(line.text, { hasLabel: true, callee });
}

/** As much of a line as could fit in a table's cell. @param {string} text @param {boolean} hasLabel */
function excerpt(text, hasLabel) {
  const ROOM = 300;
  const start = text.slice(0, ROOM).trimStart();
  return titled(start, el("code", "", colour(start, { hasLabel: hasLabel && !/^\s/.test(text) })));
}
