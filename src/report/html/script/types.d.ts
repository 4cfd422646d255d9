// The JSON that the Rust files beside this folder write, and the types that the script's parts share.
// Times are nanoseconds. A routine, a label or a line is referred to by its position in `Data`.

interface Data {
  run: Run;
  routines: Routine[];
  labels: Label[];
  lines: Line[];
  calls: Call[];
  globals: GlobalUse[];
  coverage: Coverage | null;
  flame: { subjects: Subject[]; frames: Frame[] };
  sampling: Sampling | null;
  diff: Diff | null;
}

interface Run {
  title: string;
  date: string | null;
  pid: number | null;
  isVirtual: boolean;
  measure: "elapsed" | "CPU";
  hasCounts: boolean;
  hasCallers: boolean;
  total: number;
  elapsed: number;
  cpu: number;
  overhead: number;
  linesRun: number;
  calls: number;
  caveats: string[];
}

interface Routine {
  name: string;
  path: string;
  own: number;
  coverage: Coverage | null;
}

type Ratio = { hit: number; found: number };
type Coverage = Record<"lines" | "labels" | "branches", Ratio>;

interface Label {
  name: string;
  calls: number;
  jumps: number;
  linesRun: number;
  references: number;
  own: number;
  ownCpu: number;
  inclusive: number;
  root: [count: number, time: number] | null;
}

/** The JSON leaves out what is empty, and `data.js` puts it back. */
interface Line {
  name: string;
  routine: number;
  label?: number;
  number?: number;
  text: string;
  ran?: boolean;
  missed?: boolean;
  count: number;
  own: number;
  inclusive: number;
  loops: number[];
  branches: { taken: number; skipped: number }[];
  globals: GlobalUse[];
  texts: { kind: string; text: string; count: number }[];
  waits: { name: string; count: number; elapsed: number }[];
}

interface Call {
  site: number;
  callee: number;
  isJump: boolean;
  count: number;
  inCaller: number;
  inCallee: number;
}

interface GlobalUse {
  name: string;
  reads: number;
  writes: number;
  kills: number;
  references: number;
  busiest: number;
}

interface Subject {
  name: string;
  kind: "call" | "wait" | "sample";
  label: number | null;
}

type Frame = [subject: number, depth: number, start: number, total: number, own: number, entries: number];

interface Sampling {
  total: number;
  waiting: number;
  lost: number;
  rate: number;
  modules: SampleGroup[];
  lines: SampleGroup[];
}

interface SampleGroup {
  name: string;
  count: number;
  procedures: [name: string, count: number][];
}

interface Diff {
  by: "count" | "time";
  total: Change;
  labels: Changed[];
  lines: (Changed & { old_name: string | null; source: string })[];
  caveats: string[];
}

type Change = { old: number; new: number };

interface Changed {
  name: string;
  status: "kept" | "edited" | "new" | "vanished";
  change: Change;
}

/** What goes in an element. A string is always text, and what is false or absent is left out. */
type Content = Node | string | false | null | undefined | Content[];

/** What a word at the very start of some M code is. */
type Start = "label" | "command" | "arguments";

interface Column<Row> {
  title: string;
  /** What it sorts by, and if that is text, what the filter looks in. */
  key: (row: Row) => number | string;
  /** `most` is the largest key in the column, which bars are drawn against. */
  cell: (row: Row, most: number) => Content;
  /** The class of its cells. */
  kind: "number" | "share" | "name" | "word" | "code";
}

interface Table<Row> {
  title: string;
  rows: Row[];
  /** The first is the order to begin with. */
  columns: (Column<Row> | false)[];
}

/** One tab of the page. */
interface View {
  name: string;
  title: string;
  isShown: boolean;
  draw: () => Drawn;
}

interface Drawn {
  content: Content;
  /** What keys do here, by `KeyboardEvent.key`. */
  keys?: Record<string, () => void>;
  /** What to scroll to, on a first visit. */
  target?: Element;
}
