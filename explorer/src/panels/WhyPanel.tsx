import { CircleCheck, SearchCheck } from "lucide-preact";
import type { Cause } from "../data/contract";
import { Await, Notice } from "../parts/controls";
import { words } from "../parts/format";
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
        {({ causes, notes }) => (
          <>
            {causes.map((cause, index) => (
              <CauseCard key={index} cause={cause} rank={index + 1} />
            ))}
            {!causes.length && <Notice icon={CircleCheck} title="No cause was found" />}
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
          rank === 1 && <span class="muted">Likeliest</span>
        ) : (
          <button class="quiet" onClick={() => adjust({ why: String(rank) })}>
            Draw it
          </button>
        )}
      </div>
      <PlaceLink node={cause.node} column={cause.column} />
      <p class="description">{cause.evidence}</p>
      {cause.path.length > 1 && (
        <p class="muted">{cause.path.map((id) => catalog.value!.nameOf(id)).join(" → ")}</p>
      )}
    </article>
  );
}
