/** What the canvas draws: cards, the links between them, and the wires between their columns. */
import type { Cause, Change, NodeOutline, Step, Trail } from "../data/contract";
import type { Route } from "../state/route";
import { linkKey, type Catalog, type Fate, type Link, type Side } from "./catalog";
import { expand, hiddenNeighbours, MOST_IN_WHOLE_PROJECT, neighbourhood, passes } from "./neighbourhood";
import { rowsOf, type Row } from "./rows";

/** With more cards than this around it, a highlighted path is drawn alone. */
const MOST_AS_CONTEXT = 16;

export interface Card {
  node: NodeOutline;
  rows: Row[];
  /** How many more columns it could list. */
  spare: number;
  /** The ways in which columns on the path decide this dataset's rows. */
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
}

export interface Highlights {
  selected?: string;
  column?: string;
  trail?: Trail;
  cause?: Cause;
  changes?: Change[];
}

export function compose(catalog: Catalog, route: Route, highlights: Highlights): Scene {
  const { selected, column, trail, cause, changes } = highlights;
  const wires = [...(trail?.upstream ?? []), ...(trail?.downstream ?? [])].filter(
    (step) => route.rows !== "off" || step.effect !== "rows",
  );
  const onPath = cause
    ? [cause.node, ...cause.path]
    : wires.flatMap((step) => [step.parent.node, step.child.node]);
  const lit = new Set((cause || trail ? [selected!, ...onPath] : []).filter((id) => catalog.nodes.has(id)));

  const focus = catalog.find(route.focus)?.id;
  const context = focus ? neighbourhood(catalog, focus, route) : wholeProject(catalog, route, changes);
  const subject = [focus, route.up, route.down, route.hide, route.tag, route.owner, route.since]
    .concat(lit.size ? [selected, column, route.why, route.rows] : [])
    .join("\t");
  if (!lit.size && !focus && context.size > MOST_IN_WHOLE_PROJECT) {
    return { cards: [], links: [], wires: [], subject, tooMany: context.size };
  }
  const shown = new Set(lit.size && context.size > MOST_AS_CONTEXT ? lit : [...context, ...lit]);
  expand(catalog, shown, route);

  const into = Map.groupBy(wires, (step) => step.child.node);
  const outOf = Map.groupBy(wires, (step) => step.parent.node);
  const changesOf = Map.groupBy(changes ?? [], (change) => change.node);
  const cards = [...shown].sort().map((id): Card => {
    const node = catalog.nodes.get(id)!;
    const marked = [id === selected && column, id === cause?.node && cause.column].filter(
      (name) => typeof name === "string",
    );
    const steps = { into: into.get(id) ?? [], outOf: outOf.get(id) ?? [] };
    const hidden = (side: Side) => hiddenNeighbours(catalog, id, side, shown, route).length;
    const collapsible = (side: Side) =>
      route.more.includes(`${side}:${id}`) || (!lit.size && hidesSomething(catalog, route, shown, id, side));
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
  return { cards, links, wires: drawable, subject };
}

/** When two runs of a large project are compared, the whole project means what changed. */
function wholeProject(catalog: Catalog, route: Route, changes?: Change[]): Set<string> {
  const all = [...catalog.nodes.values()].filter((node) => passes(node, route)).map((node) => node.id);
  const changed = new Set([...catalog.fates.keys(), ...(changes ?? []).map((change) => change.node)]);
  return new Set(
    changed.size && all.length > 4 * MOST_AS_CONTEXT ? all.filter((id) => changed.has(id)) : all,
  );
}

/** Only a side that faces away from the focus can be collapsed. */
function hidesSomething(catalog: Catalog, route: Route, shown: Set<string>, id: string, side: Side): boolean {
  const focus = catalog.find(route.focus)?.id;
  const isOutward = focus !== undefined && (id === focus || catalog.reach(focus, side).has(id));
  return isOutward && catalog.neighbours(id, side).some((next) => shown.has(next));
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
