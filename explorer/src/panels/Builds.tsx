import { History } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Activity, Build, NodeOutline, Reading } from "../data/contract";
import { read } from "../data/documents";
import { Chart } from "../parts/Chart";
import { Await, Notice, Section, Some } from "../parts/controls";
import { compact, duration, moment, percent, whole } from "../parts/format";
import { StatusPill } from "../parts/marks";

export function Builds({ node }: { node: NodeOutline }) {
  return (
    <Await loaded={read("activity", { node: node.id })}>
      {({ builds, rows, nulls }) =>
        builds.length + rows.length === 0 ? (
          <NoBuilds />
        ) : (
          <>
            {rows.length > 0 && <Chart title="Rows" readings={rows} format={whole} formatAxis={compact} />}
            <Nulls nulls={nulls} />
            {builds.length > 0 && (
              <Section title="Builds" count={builds.length}>
                <Some items={builds} first={20}>
                  {(build) => <BuildLine key={build.run_id} build={build} />}
                </Some>
              </Section>
            )}
          </>
        )
      }
    </Await>
  );
}

function NoBuilds() {
  return (
    <Notice icon={History} title="No builds are recorded">
      <p>Builds, rows and nulls come from the lineage schema, which each dbt run adds to.</p>
    </Notice>
  );
}

/** It starts on the column whose share of nulls has moved most. */
function Nulls({ nulls }: { nulls: Activity["nulls"] }) {
  const [chosen, setChosen] = useState<string | undefined>(undefined);
  const swing = (readings: Reading[]) => {
    const shares = readings.map(([, share]) => share);
    return 2 * Math.max(...shares) - Math.min(...shares);
  };
  const columns = Object.keys(nulls).sort((one, other) => swing(nulls[other]!) - swing(nulls[one]!));
  const column = chosen ?? columns[0];
  if (column === undefined) {
    return (
      <p class="hint">
        Set <code>measure: columns</code> to chart nulls, and the rows of views.
      </p>
    );
  }
  return (
    <>
      <label class="choice">
        Nulls in
        <select value={column} onChange={(event) => setChosen(event.currentTarget.value)}>
          {columns.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <Chart title="Nulls" readings={nulls[column]!} format={percent} />
    </>
  );
}

function BuildLine({ build }: { build: Build }) {
  return (
    <div class="build">
      <StatusPill status={build.status} />
      <time title={`Run ${build.run_id}`}>{moment(build.at)}</time>
      <span>{build.rows !== null && `${build.estimated ? "≈" : ""}${whole(build.rows)} rows`}</span>
      <span class="muted">{duration(build.seconds)}</span>
      {build.code_changed && <p class="muted">Its code changed.</p>}
      {build.error && <p class="error">{build.error}</p>}
    </div>
  );
}
