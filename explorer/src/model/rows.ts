/** Which of a dataset's columns its card lists. */
import type { Change, ColumnOutline, NodeOutline, Step } from "../data/contract";
import type { Route } from "../state/route";

const MOST_UNFOLDED = 14;
const MOST_HIGHLIGHTED = 6;

export interface Row {
  column: ColumnOutline;
  /** Whether its value is on the path, or it only filters, joins or groups there. */
  lit?: "value" | "rows";
  expression?: string;
  change?: string;
}

export interface Interest {
  into: Step[];
  outOf: Step[];
  /** Columns that must be listed: the one that was clicked, or the cause. */
  marked: string[];
  changes: Change[];
}

/** `spare` counts the columns that wait behind the card's last line. */
export function rowsOf(node: NodeOutline, route: Route, interest: Interest) {
  const { into, outOf, marked, changes } = interest;
  const carried = outOf.filter((step) => step.effect !== "rows" && step.effect !== "named");
  const valued = namesOf([
    ...marked,
    ...carried.map((step) => step.parent.column),
    ...into.map((step) => step.child.column),
  ]);
  const lit = namesOf([...valued, ...outOf.map((step) => step.parent.column)]);
  const highlighted = namesOf([...lit, ...changes.map((change) => change.column)]);

  const isOpen = route.open.includes(node.id);
  if (!isOpen && !highlighted.size) return { rows: [] as Row[], spare: 0, isLong: false };
  const known = new Set(node.columns.map(([name]) => name));
  const gone = [...highlighted].filter((name) => !known.has(name));
  const wanted = [...node.columns, ...gone.map((name): ColumnOutline => [name, "", ""])].filter(
    ([name]) => isOpen || highlighted.has(name),
  );
  const first = new Set([...highlighted].slice(0, MOST_HIGHLIGHTED));
  const fits = wanted.length <= (isOpen ? MOST_UNFOLDED : MOST_HIGHLIGHTED) + 1;
  const listsAll = fits || route.long.includes(node.id);
  const listed = wanted.filter(
    ([name], index) => listsAll || first.has(name) || (isOpen && index < MOST_UNFOLDED),
  );

  const rows = listed.map((column): Row => {
    const [name] = column;
    return {
      column,
      lit: valued.has(name) ? "value" : lit.has(name) ? "rows" : undefined,
      expression: into.find((step) => step.child.column === name && step.expression)?.expression ?? undefined,
      change: changes.find((change) => change.column === name)?.kind,
    };
  });
  return { rows, spare: wanted.length - rows.length, isLong: listsAll && !fits };
}

function namesOf(columns: (string | null)[]): Set<string> {
  return new Set(columns.filter((name) => name !== null));
}
