/** What the canvas draws: cards, the links between them, and the wires between their columns. */
import type { Cause, Change, NodeOutline, Reached, Step, Tagged, Trail } from "../data/contract";
import type { Route } from "../state/route";
import { linkKey, type Catalog, type Fate, type Link, type Side } from "./catalog";
import {
  followRequests,
  hiddenNeighbours,
  MOST_IN_WHOLE_PROJECT,
  MOST_ON_A_SIDE,
  neighbourhood,
  type Passes,
} from "./neighbourhood";
import { rowsOf, type Row } from "./rows";

/** With more cards than this around it, a highlighted path is drawn alone. */
const MOST_AS_CONTEXT = 16;

export interface Card {
  node: NodeOutline;
  rows: Row[];
  /** How many more columns it could list. */
  spare: number;
  /** Whether it lists more than a card usually does. */
  isLong: boolean;
  /** How this dataset filters, joins or groups on columns of the path. */
  rowRules: string[];
  dim: boolean;
  mark?: Fate | "changed";
  cause?: Cause;
  hidden: Record<Side, number>;
  collapsible: Record<Side, boolean>;
}

export interface Scene {
  cards: Card[];
  links: (Link & { emphasis?: "dim" | "wired" | "cause" })[];
  wires: Step[];
  /** Names what is being looked at. When it changes, the camera moves. */
  subject: string;
  /** The size of a project that is too large to draw whole. */
  tooMany?: number;
  /** How many datasets on the path are not drawn. */
  beyond: number;
}

export interface Highlights {
  selected?: string;
  column?: string;
  trail?: Trail;
  cause?: Cause;
  changes?: Change[];
  tagged?: Tagged;
}

export function compose(catalog: Catalog, route: Route, highlights: Highlights): Scene {
  const { selected, column, trail, cause, changes, tagged } = highlights;
  const carriers = new Map(tagged?.datasets.map((one) => [one.node, one]));
  const passes = (id: string) => {
    const { stage, owners, idle } = catalog.nodes.get(id)!;
    return (
      !idle &&
      !route.hide.includes(stage) &&
      (!route.owner || owners.includes(route.owner)) &&
      (!route.tag || carriers.has(id))
    );
  };
  const isCard = (id: string) => id === selected || (catalog.nodes.has(id) && !catalog.nodes.get(id)!.idle);
  const wires = trail ? wiresOf(trail, route).filter((step) => isCard(step.child.node)) : [];
  const onPath = cause
    ? [cause.node, ...cause.path]
    : wires.flatMap((step) => [step.parent.node, step.child.node]);
  const lit = new Set((cause || trail ? [selected!, ...onPath] : []).filter(isCard));

  const focus = catalog.find(route.focus)?.id;
  const context = focus
    ? neighbourhood(catalog, focus, route, passes)
    : wholeProject(catalog, passes, changes);
  const subject = [focus, route.up, route.down, route.hide, route.tag, route.owner, route.since]
    .concat(lit.size ? [selected, column, route.why, route.rows] : [])
    .join("\t");
  if (!lit.size && !focus && context.size > MOST_IN_WHOLE_PROJECT) {
    return { cards: [], links: [], wires: [], subject, tooMany: context.size, beyond: 0 };
  }
  const path = trail ? nearestOf(trail, lit, selected!) : lit;
  const shown = new Set(lit.size && context.size > MOST_AS_CONTEXT ? path : [...context, ...path]);
  const anchor = lit.size ? selected : focus;
  followRequests(catalog, shown, route.sides, passes, anchor);
  // Hiding a side that faces the centre would hide the centre.
  const facing = { up: anchor && catalog.reach(anchor, "down"), down: anchor && catalog.reach(anchor, "up") };

  const into = Map.groupBy(wires, (step) => step.child.node);
  const outOf = Map.groupBy(wires, (step) => step.parent.node);
  const changesOf = Map.groupBy(changes ?? [], (change) => change.node);
  const cards = [...shown].sort().map((id): Card => {
    const node = catalog.nodes.get(id)!;
    const carried = lit.size ? [] : (carriers.get(id)?.columns.map((one) => one.column) ?? []);
    const marked = [id === selected && column, id === cause?.node && cause.column, ...carried].filter(
      (name) => typeof name === "string",
    );
    const steps = { into: into.get(id) ?? [], outOf: outOf.get(id) ?? [] };
    const hidden = (side: Side) => hiddenNeighbours(catalog, id, side, shown, passes).length;
    const collapsible = (side: Side) =>
      !(facing[side] && facing[side].has(id)) && catalog.neighbours(id, side).some((next) => shown.has(next));
    return {
      node,
      ...rowsOf(node, route, { ...steps, marked, changes: changesOf.get(id) ?? [] }),
      rowRules: [
        ...new Set(steps.into.filter((step) => step.effect === "rows").map((step) => step.subtype!)),
      ],
      dim: lit.size > 0 && !lit.has(id),
      mark: catalog.fates.get(id) ?? (changesOf.has(id) ? "changed" : undefined),
      cause: id === cause?.node ? cause : undefined,
      hidden: { up: hidden("up"), down: hidden("down") },
      collapsible: { up: collapsible("up"), down: collapsible("down") },
    };
  });
  const drawable = wires.filter((step) => shown.has(step.parent.node) && shown.has(step.child.node));
  const isBeside = (link: Link) => !lit.has(link.parent) || !lit.has(link.child);
  const links = linksAmong(catalog, shown, lit, drawable, cause).filter(
    (link) => link.emphasis !== "dim" || isBeside(link),
  );
  const beyond = [...lit].filter((id) => !shown.has(id)).length;
  return { cards, links, wires: drawable, subject, beyond };
}

/** Without filters and joins, the path is what is computed from the column, and what reads that. */
function wiresOf({ upstream, downstream, indirect }: Trail, route: Route): Step[] {
  if (route.rows !== "off") return [...upstream.steps, ...indirect, ...downstream.steps];
  const carries = ({ effect, parent }: Step) => effect !== "rows" && parent.column !== null;
  return [...upstream.steps, ...downstream.steps.filter(carries)];
}

/** The part of a path that can be read at once. Values come first, then what is nearest. */
function nearestOf({ upstream, downstream, indirect }: Trail, lit: Set<string>, start: string): Set<string> {
  const rank = ({ columns, depth }: Reached) => depth + (columns.length ? 0 : lit.size);
  const [above, below] = [upstream, downstream].map(({ nodes }) =>
    nodes.toSorted((one, other) => rank(one) - rank(other)).map(({ node }) => node),
  );
  const first = (ids: string[]) => [...new Set(ids)].filter((id) => lit.has(id)).slice(0, MOST_ON_A_SIDE);
  const beside = indirect.toReversed().map(({ parent }) => parent.node);
  return new Set([start, ...first([...above!, ...beside]), ...first(below!)]);
}

/** When two runs of a large project are compared, the whole project means what changed. */
function wholeProject(catalog: Catalog, passes: Passes, changes?: Change[]): Set<string> {
  const all = [...catalog.nodes.keys()].filter(passes);
  const changed = new Set([...catalog.fates.keys(), ...(changes ?? []).map((change) => change.node)]);
  return new Set(
    changed.size && all.length > 4 * MOST_AS_CONTEXT ? all.filter((id) => changed.has(id)) : all,
  );
}

function linksAmong(catalog: Catalog, shown: Set<string>, lit: Set<string>, wires: Step[], cause?: Cause) {
  const wired = new Set(wires.map((step) => linkKey({ parent: step.parent.node, child: step.child.node })));
  const isOnPath = (link: Link) => {
    const [parent, child] = [cause!.path.indexOf(link.parent), cause!.path.indexOf(link.child)];
    return Math.min(parent, child) >= 0 && Math.abs(parent - child) === 1;
  };
  const emphasis = (link: Link) => {
    if (wired.has(linkKey(link))) return "wired";
    return cause && isOnPath(link) ? "cause" : lit.size ? "dim" : undefined;
  };
  return [...shown]
    .sort()
    .flatMap((id) => catalog.linksOf(id, "up").filter((link) => shown.has(link.parent)))
    .map((link) => ({ ...link, emphasis: emphasis(link) }) as const);
}
