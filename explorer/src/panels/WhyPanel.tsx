import { CircleCheck, History, SearchCheck } from "lucide-preact";
import type { Cause } from "../data/contract";
import { Await, Notice } from "../parts/controls";
import { Diff } from "../parts/Code";
import { moment, words } from "../parts/format";
import { PlaceLink } from "../parts/PlaceLink";
import { adjust, go, route } from "../state/route";
import { catalog, explanation } from "../state/shown";
import { Panel } from "./Panel";

export function WhyPanel({ subject }: { subject: string }) {
  const kicker = (
    <>
      <SearchCheck size={14} /> Root cause
    </>
  );
  return (
    <Panel kicker={kicker} title={`Why did ${subject} change?`} onClose={() => go({ why: "" })}>
      <Await loaded={explanation.value ?? {}}>
        {({ status, summary, causes, notes }) => (
          <>
            {causes.map((cause, index) => (
              <CauseCard key={index} cause={cause} rank={index + 1} />
            ))}
            {!causes.length && (
              <Notice
                icon={status === "healthy" ? CircleCheck : History}
                title={status === "healthy" ? "Nothing is wrong" : "There is too little history"}
              >
                <p>{summary}</p>
              </Notice>
            )}
            {notes.map((note) => (
              <p class="hint">{note}</p>
            ))}
          </>
        )}
      </Await>
    </Panel>
  );
}

function CauseCard({ cause, rank }: { cause: Cause; rank: number }) {
  const isDrawn = route.value.why === String(rank);
  return (
    <article class="cause" aria-current={isDrawn}>
      <div class="spread">
        <b class="cause-kind">
          <span>{rank}</span> {words(cause.kind)}
        </b>
        {isDrawn ? (
          <span class="chip">{cause.confidence} confidence</span>
        ) : (
          <button class="quiet" onClick={() => adjust({ why: String(rank) })}>
            Draw it
          </button>
        )}
      </div>
      <PlaceLink node={cause.node} column={cause.column} />
      <p class="description">{cause.evidence}</p>
      {cause.diff && <Diff text={cause.diff} />}
      <p class="muted">First seen {moment(cause.changed_at)} UTC</p>
      {cause.path.length > 1 && (
        <p class="muted">{cause.path.map((id) => catalog.value!.nameOf(id)).join(" → ")}</p>
      )}
    </article>
  );
}
