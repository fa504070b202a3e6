import { CircleCheck } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { HealthState, Incident, Overview } from "../data/contract";
import type { Catalog } from "../model/catalog";
import { tally } from "../model/search";
import { WhyButton } from "../panels/DatasetPanel";
import { Board, Some } from "../parts/controls";
import { ago, moment, percent, plural, whole } from "../parts/format";
import { HEALTH, HealthMark, STAGES, StatusPill } from "../parts/marks";
import { PlaceLink } from "../parts/PlaceLink";
import { centredOn } from "../state/route";
import { health, healthOf } from "../state/shown";
import { bestConnected } from "./GraphView";
import { Runs } from "./Runs";

const TROUBLE: HealthState[] = ["failed", "blocked", "warning", "suspect", "skipped"];

export function OverviewView({ overview, catalog }: { overview: Overview; catalog: Catalog }) {
  const { runs, incidents } = overview;
  const nodes = [...catalog.nodes.values()];
  const datasets = nodes.filter((node) => node.stage !== "consumer");
  const columns = nodes.flatMap((node) => node.columns);
  const derived = columns.filter(([, , derivation]) => derivation);
  const resolved = derived.filter(([, , derivation]) => derivation !== "unresolved").length;
  const troubled = TROUBLE.flatMap((state) => nodes.filter((node) => health.value[node.id]?.state === state));
  const [latest] = runs;
  return (
    <main class="page">
      <div class="page-content">
        <h1>{overview.project}</h1>
        <p class="muted">
          {overview.environment ?? "From dbt's artifacts"} · as of {moment(overview.written_at)} UTC
        </p>
        <div class="tiles">
          {latest && (
            <Tile label="Latest run" value={ago(latest.started_at)}>
              <StatusPill status={latest.status} /> dbt {latest.command}
            </Tile>
          )}
          {latest && (
            <Tile label="Open incidents" value={whole(incidents.length)}>
              {troubled.length ? `${plural(troubled.length, "dataset")} affected` : "Every dataset is sound"}
            </Tile>
          )}
          <Tile label="Datasets" value={whole(datasets.length)}>
            {plural(columns.length, "column")}
          </Tile>
          <Tile label="Columns traced" value={derived.length ? percent(resolved / derived.length) : "none"}>
            {whole(derived.length - resolved)} unresolved
          </Tile>
        </div>
        <div class="boards">
          <div>
            {latest ? <Incidents incidents={incidents} /> : <BestConnected catalog={catalog} count={10} />}
            <Runs runs={runs} />
          </div>
          <div>
            {troubled.length > 0 && (
              <Board title="Needs attention" count={troubled.length}>
                <Some items={troubled} first={8}>
                  {({ id }) => (
                    <div key={id} class="board-row line-item">
                      <PlaceLink node={id} to={{ ...centredOn(id), colour: "health" }} />
                      <HealthMark health={healthOf(id)} />
                    </div>
                  )}
                </Some>
              </Board>
            )}
            {latest && (
              <Shares
                title="Health"
                looks={HEALTH}
                by="health"
                counts={tally(datasets, ({ id }) => [healthOf(id).state])}
              />
            )}
            <Shares title="Stages" looks={STAGES} by="stage" counts={tally(nodes, (node) => [node.stage])} />
            {latest && <BestConnected catalog={catalog} count={5} />}
          </div>
        </div>
      </div>
    </main>
  );
}

function Tile({ label, value, children }: { label: string; value: string; children: ComponentChildren }) {
  return (
    <div class="tile">
      <span>{label}</span>
      <strong>{value}</strong>
      <small>{children}</small>
    </div>
  );
}

function Incidents({ incidents }: { incidents: Incident[] }) {
  return (
    <Board title="Open incidents" count={incidents.length}>
      <Some items={incidents} first={6}>
        {(incident) => (
          <div key={incident.id} class="board-row incident">
            <div>
              <div class="chips">
                <PlaceLink node={incident.node} column={incident.column} />
                <StatusPill status={incident.status} />
                <span class="muted">{ago(incident.opened_at)}</span>
              </div>
              <p>{incident.summary}</p>
            </div>
            <WhyButton node={incident.node} column={incident.column} />
          </div>
        )}
      </Some>
      {!incidents.length && (
        <p class="board-row all-clear">
          <CircleCheck size={16} /> No incident is open.
        </p>
      )}
    </Board>
  );
}

function Shares(props: {
  title: string;
  by: string;
  looks: typeof STAGES | typeof HEALTH;
  counts: [string, number][];
}) {
  const counts = new Map(props.counts);
  const most = Math.max(...counts.values());
  const present = Object.entries(props.looks).filter(([key]) => counts.has(key));
  return (
    <Board title={props.title}>
      <div class="board-row shares">
        {present.map(([key, { Icon, label }]) => (
          <div key={key} {...{ [`data-${props.by}`]: key }}>
            <Icon size={14} /> <span>{label}</span>
            <i style={{ width: `${(100 * counts.get(key)!) / most}%` }} />
            <b>{whole(counts.get(key)!)}</b>
          </div>
        ))}
      </div>
    </Board>
  );
}

function BestConnected({ catalog, count }: { catalog: Catalog; count: number }) {
  return (
    <Board title="Best connected">
      {bestConnected(catalog, count).map(({ id }) => (
        <div key={id} class="board-row line-item">
          <PlaceLink node={id} />
          <span class="muted">
            {catalog.linksOf(id, "up").length} in · {catalog.linksOf(id, "down").length} out
          </span>
        </div>
      ))}
    </Board>
  );
}
