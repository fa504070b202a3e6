import { History } from "lucide-preact";
import type { Run } from "../data/contract";
import { Board, Link, Notice, Some } from "../parts/controls";
import { duration, moment, whole } from "../parts/format";
import { StatusPill } from "../parts/marks";
import { centredOn } from "../state/route";

export function Runs({ runs }: { runs: Run[] }) {
  return (
    <Board title="Runs" count={runs.length}>
      <Some items={runs} first={12}>
        {(run, index) => <RunRow key={run.id} run={run} previous={runs[index + 1]} />}
      </Some>
      {!runs.length && (
        <Notice icon={History} title="Artifacts hold no history">
          <p>
            For runs, health and root causes, run dbt with the package installed, then{" "}
            <code>dbt-provenance site</code> again.
          </p>
        </Notice>
      )}
    </Board>
  );
}

function RunRow({ run, previous }: { run: Run; previous?: Run }) {
  const { success, ...others } = run.builds;
  const outcomes = [
    success && `${whole(success)} built`,
    ...Object.entries(others).map(([status, count]) => `${count} ${status}`),
  ];
  const asOf = { ...centredOn(""), at: run.id, since: "" };
  return (
    <div class="board-row run">
      <StatusPill status={run.status} />
      <div class="clip">
        <Link to={{ ...asOf, colour: "health" }}>dbt {run.command}</Link>
        <small>
          {[moment(run.started_at), run.actor, run.git_commit?.slice(0, 7)].filter(Boolean).join(" · ")}
        </small>
      </div>
      <span>
        {previous && previous.version !== run.version && (
          <Link class="chip" to={{ ...asOf, since: previous.id }}>
            Graph changed
          </Link>
        )}
      </span>
      <span>{outcomes.filter(Boolean).join(", ")}</span>
      <span class="muted">{duration(run.seconds)}</span>
    </div>
  );
}
