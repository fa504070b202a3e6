/** The documents that Python writes for the page (`web/documents/`). Times are ISO 8601, in UTC. */

export type Origin = "parsed" | "declared" | "reported";
export type TraceStatus = "resolved" | "partial" | "unresolved";
export type Stage =
  "external" | "source" | "seed" | "staging" | "intermediate" | "snapshot" | "model" | "mart" | "consumer";
export type Derivation =
  "" | "copy" | "rename" | "transform" | "aggregate" | "constant" | "declared" | "unresolved";
export type HealthState =
  "blocked" | "failed" | "unusual" | "skipped" | "unfinished" | "warning" | "suspect" | "healthy" | "unknown";

export interface Place {
  node: string;
  column: string | null;
}

export interface NamedPlace extends Place {
  name: string;
}

export interface Run {
  id: string;
  command: string;
  command_line: string;
  /** What the orchestrator calls it, and how often that started dbt. */
  scheduled: string | null;
  invocations: number;
  status: string;
  started_at: string;
  ended_at: string | null;
  actor: string | null;
  git_commit: string | null;
  /** How many ended in each status. */
  outcomes: Partial<Record<"build" | "test" | "freshness", Record<string, number>>>;
  /** Whether it ran some node with new code. */
  edited: boolean;
  /** Runs that saw the same graph share a version. */
  version: string | null;
}

export interface Failure extends NamedPlace {
  kind: string;
  check: string | null;
  status: string;
  message: string | null;
}

export interface Incident {
  id: string;
  node: string | null;
  dataset_fqn: string;
  column_name: string | null;
  status: string;
  reason: string | null;
  opened_at: string;
  acknowledged_at: string | null;
  acknowledged_by: string | null;
  closed_at: string | null;
  resolution: string | null;
}

export interface Owner {
  owner: string;
  nodes: string[];
}

export interface Standing {
  state: HealthState;
  sentence: (string | NamedPlace)[];
  /** The nodes whose trouble is their own, the gravest first. */
  troubles: NamedPlace[];
  dashboards: string[];
  owners: Owner[];
}

export interface Overview {
  project: string;
  environment: string | null;
  written_at: string;
  /** The current graph's version. */
  version: string;
  /** Newest first. */
  runs: Run[];
  /** When the wait for the next run becomes unusually long. */
  overdue_at: string | null;
  /** The open ones first. */
  incidents: Incident[];
  restricted: boolean;
}

export type ColumnOutline = [name: string, type: string, derivation: Derivation, tags?: string[]];

export interface NodeOutline {
  id: string;
  name: string;
  kind: string;
  stage: Stage;
  package: string;
  folder: string;
  materialization: string | null;
  owners: string[];
  tags: string[];
  /** For a BI tool's field that no chart shows. Those can number thousands, and are drawn only on request. */
  idle?: true;
  /** The names of a chart's dashboards. */
  on?: string[];
  trace: TraceStatus | null;
  columns: ColumnOutline[];
}

export interface Outline {
  nodes: NodeOutline[];
  /** Of columns and of datasets, in lower case. */
  tags: string[];
  /** Parent and child are positions in `nodes`. */
  edges: [parent: number, child: number, origin: Origin][];
}

export interface Health {
  state: HealthState;
  reason: string | null;
  /** The node upstream whose trouble this is. */
  origin: string | null;
  rows: number | null;
  built_at: string | null;
}

export interface Step {
  parent: Place;
  child: Place;
  effect: "value" | "rows" | "dataset" | "named" | "unresolved";
  origin: Origin;
  type: "DIRECT" | "INDIRECT" | null;
  subtype: string | null;
  masking: boolean;
  expression: string | null;
  reason: string | null;
}

export interface Reached {
  node: string;
  name: string;
  kind: string;
  owners: string[];
  columns: string[];
  /** Whether more than those columns is concerned. */
  whole: boolean;
  certain: boolean;
  depth: number;
}

export interface Reach {
  /** In build order. */
  nodes: Reached[];
  steps: Step[];
}

export interface Trail {
  upstream: Reach;
  downstream: Reach;
  /** The filters, joins and groupings of the datasets that the value passes through. */
  indirect: Step[];
  derivations: (Place & { steps: DerivationStep[] })[];
}

/** One step each way from a dataset and from each of its columns. Only an offline file has these. */
export interface Moves {
  /** The dataset and its tests. */
  nodes: Record<string, Pick<Reached, "name" | "kind" | "owners"> & { level: number }>;
  places: { column: string | null; upstream: Step[]; downstream: Step[]; steps: DerivationStep[] }[];
  indirect: Step[];
}

export interface TaggedDataset {
  node: string;
  owners: string[];
  whole: boolean;
  columns: { column: string; tag: string; how: string }[];
  /** The columns behind unresolved lineage, and why it is unresolved. */
  may: string[];
  doubt: string | null;
}

export interface Tagged {
  spellings: string[];
  datasets: TaggedDataset[];
}

/** One expression or clause between a column's inputs and its value. */
export interface DerivationStep {
  kind: string;
  sql: string;
  name: string | null;
  scope: string;
  branch: number | null;
  phase: string;
}

export interface ColumnDetail {
  name: string;
  description: string;
  expression: string | null;
  reason: string | null;
  tags: { tag: string; inherited: boolean; masked: boolean; derived: boolean }[];
}

export interface Test {
  id: string;
  name: string;
  column: string | null;
}

export interface Dataset {
  fqn: string | null;
  path: string;
  description: string;
  url: string | null;
  reason: string | null;
  columns: ColumnDetail[];
  /** The columns that a chart or a dashboard reads. */
  shows: Place[];
  tests: Test[];
  /** Only from artifacts. The store keeps code with each build. */
  code: Code | null;
}

export interface Code {
  code: string;
  sql: string | null;
  variables: Record<string, unknown>;
}

export interface Build {
  run_id: string;
  status: string;
  at: string;
  seconds: number | null;
  rows: number | null;
  estimated: boolean;
  mode: string;
  /** The id of its code, and how that differs from the build before. */
  code: string | null;
  diff: string | null;
  error: string | null;
}

export type Reading = [at: string, value: number];

/** What a run warned of. */
export interface Finding {
  column: string | null;
  kind: string;
  text: string;
  at: string;
  ended_at: string | null;
}

export interface Activity {
  /** Newest first. */
  builds: Build[];
  /** The build whose rows the dataset holds. */
  held: Pick<Build, "run_id" | "at" | "code"> | null;
  rows: Reading[];
  /** The share of nulls, from 0 to 1, by column. */
  nulls: Record<string, Reading[]>;
  findings: Finding[];
  /** By test, each result that differs from the one before. */
  checks: Record<string, [at: string, status: string][]>;
  /** The tests that other systems ran on it. */
  reported: Test[];
}

export interface Cause extends Place {
  kind: string;
  evidence: string;
  confidence: string;
  changed_at: string;
  diff: string | null;
  path: string[];
  /** How much of the change in the total it accounts for. */
  share: number | null;
  repair: string | null;
  /** The charts, dashboards and exposures downstream. */
  reaches: string[];
}

export interface Explanation {
  status: "explained" | "healthy" | "no_history" | "unknown";
  summary: string;
  causes: Cause[];
  notes: string[];
}

export interface Change extends NamedPlace {
  kind: string;
  before: string | null;
  after: string | null;
}

type Versioned = { version: string };

/** Each document's parameters and content. */
export interface Documents {
  overview: [Record<string, never>, Overview];
  outline: [Versioned, Outline];
  health: [{ run?: string }, Record<string, Health>];
  standing: [Record<string, never>, Standing | null];
  failures: [{ run: string }, Failure[]];
  dataset: [Versioned & { node: string }, Dataset];
  activity: [{ node: string; run?: string }, Activity];
  code: [{ node: string; code: string }, Code];
  trail: [Versioned & { node: string; column: string }, Trail];
  moves: [Versioned & { node: string }, Moves];
  tagged: [Versioned & { tag: string }, Tagged];
  why: [{ node: string; column?: string; run?: string }, Explanation];
  changes: [{ since: string; run?: string }, Change[]];
}

export type Kind = keyof Documents;
export type Query<K extends Kind> = Documents[K][0];
export type Content<K extends Kind> = Documents[K][1];

export interface Source {
  live: boolean;
  load<K extends Kind>(kind: K, query: Query<K>): Promise<Content<K>>;
}

/** A failure that the page can explain. `status` is HTTP's, or 0 where no server answered. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }

  get wantsToken(): boolean {
    return this.status === 401 || this.status === 403;
  }
}

/** The parameters that have a value, in the order of their names. */
export function parametersOf(query: object): [string, string][] {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.sort(([one], [other]) => (one < other ? -1 : 1));
}

export function keyOf(kind: Kind, query: object): string {
  return [kind, ...parametersOf(query).map(([, value]) => value)].join("\t");
}
