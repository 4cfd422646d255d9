// Colours M lightly. It needs no parser: outside strings, blanks alone tell commands from their arguments.

const TOKEN = /"[^"]*"?|[ \t]+|\$\$[%\w]*(?:\^[%\w]+)?|\$\w+|\^[%\w]+|[%\w]+(?:\+\d+)?(?:\^[%\w]+)?|./gsu;
/** The commands whose arguments name code, so that `^` there begins a routine's name. */
const CALLING_COMMAND = /^(?:d|do|g|goto|j|job)$/i;
const EXCERPT_LENGTH = 300;

/**
 * @param {string} text
 * @param {Start} start
 * @param {Routine} [routine] where the text is, if the code that it calls should be links
 * @returns {Content[]}
 */
function colour(text, start, routine) {
  /** @type {Start | "condition"} */
  let expected = start;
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
    const beginsArgument = expected === "arguments" && depth === 0 && " ,".includes(text[index - 1]);
    const namesCode = token.startsWith("$$") || (isCalling && beginsArgument && /^[%\w^]/.test(token));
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
      // After a name, `^` would lead to an indirect routine.
      const isWhole = routine && text[index + token.length] !== "^";
      add(link(isWhole ? calleeAddress(token.replace("$$", ""), routine) : undefined, token));
    } else if (/^["$^]/.test(token)) {
      add(el("span", token[0] === '"' ? "string" : token[0] === "$" ? "function" : "global", token));
    } else {
      depth += Number(token === "(") - Number(token === ")");
      plain += token;
    }
  }
  return [...parts, plain];
}

/** Of `label`, `label+offset^routine` or `^routine`, if the profile has it. @param {string} name @param {Routine} from */
function calleeAddress(name, from) {
  if (!name.startsWith("^")) return lineAddress(lineNamed.get(name.includes("^") ? name : `${name}^${from.name}`));
  const routine = routineNamed.get(name.slice(1));
  return routine && lineAddress(linesOfRoutine(routine)[0]);
}

/** As much of a text as could fit in a table's cell. @param {string} text @param {Start} start */
function excerpt(text, start) {
  const shown = text.slice(0, EXCERPT_LENGTH).trimStart();
  return titled(shown, el("code", "", colour(shown, start === "label" && /^\s/.test(text) ? "command" : start)));
}

/** @param {Line["texts"][0]} made code that was made at run time */
function textExcerpt({ kind, text }) {
  return excerpt(text, kind === "XECUTE" ? "command" : "arguments");
}
