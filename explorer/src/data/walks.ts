/** `upstream` and `impact` for an offline file, over the single steps that it holds. A test holds them equal. */
import type { Moves, Place, Reach, Step, Trail } from "./contract";

type Direction = "upstream" | "downstream";
type MovesOf = (node: string) => Promise<Moves>;

interface Arrival extends Place {
  depth: number;
  certain: boolean;
  isOnlyNamed: boolean;
}

export async function trailOf(start: Place, movesOf: MovesOf): Promise<Trail> {
  const upstream = await reach(start, "upstream", movesOf);
  const downstream = await reach(start, "downstream", movesOf);
  const onTheWay = [
    ...upstream.nodes.filter(({ columns }) => columns.length),
    { node: start.node, columns: [start.column] },
  ];
  const trail: Trail = { upstream, downstream, indirect: [], derivations: [] };
  for (const { node, columns } of onTheWay) {
    const moves = await movesOf(node);
    trail.indirect.push(...moves.indirect);
    for (const column of columns) {
      const steps = movesAt(moves, column)?.steps ?? [];
      if (steps.length) trail.derivations.push({ node, column, steps });
    }
  }
  return trail;
}

/** As `_walk` in graph/walks.py, and then `_sum_up` in analysis/reach.py. */
async function reach(start: Place, direction: Direction, movesOf: MovesOf): Promise<Reach> {
  const keyOf = ({ node, column }: Place) => JSON.stringify([node, column]);
  const pending: Arrival[] = [{ ...start, depth: 0, certain: true, isOnlyNamed: false }];
  const best = new Map([[keyOf(start), pending[0]!]]);
  const deadEnds = new Map<string, Arrival>();
  const steps = new Map<string, Step>();
  const known: Moves["nodes"] = {};
  const visit = async (node: string) => {
    const moves = known[node]?.kind === "test" ? undefined : await movesOf(node);
    Object.assign(known, moves?.nodes);
    return moves;
  };

  for (const here of pending) {
    const moves = await visit(here.node);
    for (const step of (moves && movesAt(moves, here.column)?.[direction]) ?? []) {
      steps.set(JSON.stringify(step), step);
      const place = direction === "downstream" ? step.child : step.parent;
      const certain = here.certain && step.effect !== "unresolved";
      const isOnlyNamed = step.effect === "named";
      const found = isOnlyNamed ? deadEnds : best;
      const earlier = found.get(keyOf(place));
      if (earlier && (earlier.certain || !certain)) continue;
      const arrival = { ...place, depth: here.depth + 1, certain, isOnlyNamed };
      found.set(keyOf(place), arrival);
      if (isOnlyNamed) await visit(place.node);
      else pending.push(arrival);
    }
  }
  for (const [key, end] of deadEnds) if (!best.has(key)) best.set(key, end);
  best.delete(keyOf(start));

  const nodes = [...Map.groupBy(best.values(), ({ node }) => node)]
    .sort(([one], [other]) => known[one]!.level - known[other]!.level || (one < other ? -1 : 1))
    .map(([node, arrivals]) => {
      const { name, kind, owners } = known[node]!;
      const { certain, depth } = arrivals.toSorted(
        (one, other) => Number(other.certain) - Number(one.certain) || one.depth - other.depth,
      )[0]!;
      const columns = arrivals.flatMap(({ column }) => (column === null ? [] : [column]));
      const whole = arrivals.some(({ column, isOnlyNamed }) => column === null && !isOnlyNamed);
      return { node, name, kind, owners, columns, whole, certain, depth };
    });
  return { nodes, steps: [...steps.values()] };
}

function movesAt({ places }: Moves, column: string | null) {
  const folded = column?.toLowerCase();
  return (
    places.find((place) => place.column === column) ??
    places.find((place) => place.column?.toLowerCase() === folded)
  );
}
