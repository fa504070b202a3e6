/** What the route asks for, joined with the documents that have arrived. */
import { computed } from "@preact/signals";
import type { Health, Run } from "../data/contract";
import { read } from "../data/documents";
import { Catalog } from "../model/catalog";
import { route, type Route } from "./route";

const NO_HEALTH: Health = { state: "unknown", reason: null, rows: null, built_at: null };

/** One field of the route, so that what depends on it ignores changes to the others. */
export function field<K extends keyof Route>(key: K) {
  return computed(() => route.value[key]);
}

const at = field("at");
const since = field("since");
const node = field("node");
const column = field("column");
const why = field("why");

export const overview = computed(() => read("overview", {}));
export const runs = computed(() => overview.value.content?.runs ?? []);
export const shownRun = computed(() => findRun(at.value));
export const comparedRun = computed(() => findRun(since.value));
export const version = computed(() => shownRun.value?.version ?? overview.value.content?.version);

function findRun(id: string): Run | undefined {
  return id ? runs.value.find((run) => run.id.startsWith(id)) : undefined;
}

export const outline = computed(() => (version.value ? read("outline", { version: version.value }) : {}));
const outlineNow = computed(() => outline.value.content);
const outlineBefore = computed(() =>
  comparedRun.value?.version ? read("outline", { version: comparedRun.value.version }).content : undefined,
);

let lastCatalog: Catalog | undefined;
/** The last graph stays on show while another version loads. */
export const catalog = computed(() => {
  if (outlineNow.value) lastCatalog = new Catalog(outlineNow.value, outlineBefore.value);
  return lastCatalog;
});

export const health = computed(() => read("health", { run: shownRun.value?.id }).content ?? {});

export function healthOf(id: string): Health {
  return health.value[id] ?? NO_HEALTH;
}

export const selected = computed(() => catalog.value?.find(node.value));
export const selectedColumn = computed(() => {
  const columns = selected.value?.columns ?? [];
  const folded = column.value.toLowerCase();
  return (
    columns.find(([name]) => name === column.value) ?? columns.find(([name]) => name.toLowerCase() === folded)
  );
});

export const trail = computed(() => {
  if (!selected.value || !selectedColumn.value || !version.value || why.value) return undefined;
  return read("trail", { node: selected.value.id, column: selectedColumn.value[0], version: version.value });
});

export const explanation = computed(() => {
  if (!selected.value || !why.value) return undefined;
  return read("why", { node: selected.value.id, column: selectedColumn.value?.[0] });
});
export const cause = computed(() => explanation.value?.content?.causes[Number(why.value) - 1]);

export const changes = computed(() => {
  if (!comparedRun.value?.version || !version.value) return undefined;
  if (comparedRun.value.version === version.value) return { content: [] };
  return read("changes", { since: comparedRun.value.version, version: version.value });
});
