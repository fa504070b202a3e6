/** Which datasets to draw. A crowd hides behind "+N" buttons, since nobody can read a thousand cards. */
import type { NodeOutline } from "../data/contract";
import type { Route } from "../state/route";
import type { Catalog, Side } from "./catalog";

export const MOST_IN_WHOLE_PROJECT = 400;
const MOST_ON_A_SIDE = 24;
const MOST_ON_A_SIDE_AT_ANY_DEPTH = 200;
const MOST_IN_AN_EXPANSION = 40;

type Filters = Pick<Route, "hide" | "tag" | "owner">;

export function passes(node: NodeOutline, { hide, tag, owner }: Filters): boolean {
  const isTagged = () => node.tags.includes(tag) || node.columns.some(([, , , tags]) => tags?.includes(tag));
  return !hide.includes(node.stage) && (!owner || node.owners.includes(owner)) && (!tag || isTagged());
}

export function neighbourhood(catalog: Catalog, focus: string, route: Route): Set<string> {
  return new Set([focus, ...oneSide(catalog, focus, "up", route), ...oneSide(catalog, focus, "down", route)]);
}

function oneSide(catalog: Catalog, focus: string, side: Side, route: Route): string[] {
  const depth = route[side] === "all" ? Infinity : Number(route[side]) || 0;
  const most = depth === Infinity ? MOST_ON_A_SIDE_AT_ANY_DEPTH : MOST_ON_A_SIDE * Math.max(1, depth - 1);
  const distances = new Map([[focus, 0]]);
  const kept: string[] = [];
  for (const [here, distance] of distances) {
    if (distance >= depth || route.less.includes(`${side}:${here}`)) continue;
    for (const next of catalog.neighbours(here, side).filter((id) => !distances.has(id))) {
      if (kept.length >= most) return kept;
      distances.set(next, distance + 1);
      if (passes(catalog.nodes.get(next)!, route)) kept.push(next);
    }
  }
  return kept;
}

/** Adds the neighbours that the reader asked for. Asking again for a side adds the next batch. */
export function expand(catalog: Catalog, shown: Set<string>, route: Route): void {
  for (const request of route.more) {
    const [, side, id] = /^(up|down):(.*)$/s.exec(request) ?? [];
    if (id && shown.has(id)) {
      const hidden = hiddenNeighbours(catalog, id, side as Side, shown, route);
      hidden.slice(0, MOST_IN_AN_EXPANSION).forEach((next) => shown.add(next));
    }
  }
}

export function hiddenNeighbours(catalog: Catalog, id: string, side: Side, shown: Set<string>, route: Route) {
  return catalog
    .neighbours(id, side)
    .filter((next) => !shown.has(next) && passes(catalog.nodes.get(next)!, route));
}
