/** All that decides what is on screen lives in the address, so every view is a link. */
import { signal } from "@preact/signals";

const DEFAULTS = {
  /** `overview`, `graph` or `api`. Empty leaves the choice to the page. */
  view: "",
  /** The dataset whose panel is open. */
  node: "",
  column: "",
  /** The centre of the neighbourhood. Empty shows the whole project. */
  focus: "",
  tab: "about",
  up: "2",
  down: "2",
  colour: "stage",
  /** `off` leaves filters and joins out of a column's path. */
  rows: "on",
  tag: "",
  owner: "",
  /** The run as of which the graph is shown, and the run to compare it with. */
  at: "",
  since: "",
  /** Which cause to draw, from 1. Empty asks for none. */
  why: "",
  hide: [] as string[],
  open: [] as string[],
  /** Cards that show every column, however many. */
  long: [] as string[],
  /** Sides of cards, as `up:ID` or `down:ID`, whose neighbours are shown or hidden. */
  more: [] as string[],
  less: [] as string[],
};

export type Route = typeof DEFAULTS;
type ListKey = { [K in keyof Route]: Route[K] extends string[] ? K : never }[keyof Route];

export const route = signal(parse(location.hash));
addEventListener("popstate", () => (route.value = parse(location.hash)));

function parse(hash: string): Route {
  const [, view = "", query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash)!;
  const given = new URLSearchParams(query);
  const fields = Object.entries(DEFAULTS).map(([key, fallback]) => [
    key,
    Array.isArray(fallback) ? given.getAll(key) : (given.get(key) ?? fallback),
  ]);
  const parsed: Route = Object.fromEntries(fields);
  const implied = parsed.node ? "graph" : location.pathname.endsWith("/docs") ? "api" : "";
  return { ...parsed, view: view || implied, focus: given.get("focus") ?? parsed.node };
}

export function href(changes: Partial<Route>): string {
  const { view, ...fields } = { ...route.peek(), ...changes };
  const defaults: Record<string, unknown> = { ...DEFAULTS, focus: fields.node };
  const changed = Object.entries(fields).filter(([key, value]) => value !== defaults[key]);
  const query = new URLSearchParams(
    changed.flatMap(([key, value]) => [value].flat().map((one) => [key, one])),
  );
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/** A move that the Back button undoes. */
export function go(changes: Partial<Route>): void {
  history.pushState(null, "", href(changes));
  route.value = { ...route.peek(), ...changes };
}

/** A small adjustment, which leaves no mark in the history. */
export function adjust(changes: Partial<Route>): void {
  history.replaceState(null, "", href(changes));
  route.value = { ...route.peek(), ...changes };
}

export function toggle(key: ListKey, value: string): void {
  const list = route.peek()[key];
  adjust({ [key]: list.includes(value) ? list.filter((one) => one !== value) : [...list, value] });
}

/** The route that centres the graph on a dataset. With no dataset, it shows the whole project. */
export function centredOn(node: string, column: string | null = null): Partial<Route> {
  return {
    view: "graph",
    node,
    focus: node,
    column: column ?? "",
    why: "",
    open: [],
    long: [],
    more: [],
    less: [],
  };
}

/** The route that opens a dataset's or a column's panel, and leaves the neighbourhood as it is. */
export function selecting(node: string, column: string | null = null): Partial<Route> {
  return { view: "graph", node, column: column ?? "", why: "" };
}

export function askingWhy(node: string, column: string | null = null): Partial<Route> {
  return { ...centredOn(node, column), why: "1", at: "", since: "" };
}
