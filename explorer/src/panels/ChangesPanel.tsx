import { CircleCheck, GitCompareArrows } from "lucide-preact";
import type { Change, Run } from "../data/contract";
import { Await, Notice, Some } from "../parts/controls";
import { moment, words } from "../parts/format";
import { Diff } from "../parts/Code";
import { PlaceLink } from "../parts/PlaceLink";
import { go } from "../state/route";
import { catalog, changes, shownRun } from "../state/shown";
import { Panel } from "./Panel";

export function ChangesPanel({ since }: { since: Run }) {
  const kicker = (
    <>
      <GitCompareArrows size={14} />
      {moment(since.started_at)} → {shownRun.value ? moment(shownRun.value.started_at) : "now"}
    </>
  );
  return (
    <Panel kicker={kicker} title="What changed" onClose={() => go({ since: "" })}>
      <Await loaded={changes.value ?? {}}>
        {(all) =>
          all.length ? (
            <Some items={[...Map.groupBy(all, (change) => change.node)]} first={30}>
              {([node, own]) => <NodeChanges key={node} node={node} changes={own} />}
            </Some>
          ) : (
            <Notice icon={CircleCheck} title="The graph is the same">
              <p>No dataset, edge, column or computation differs between these runs.</p>
            </Notice>
          )
        }
      </Await>
    </Panel>
  );
}

function NodeChanges({ node, changes }: { node: string; changes: Change[] }) {
  const fate = catalog.value!.fates.get(node);
  return (
    <article class="changes">
      <div class="spread">
        <PlaceLink node={node} /> {fate && <span class="chip">{fate}</span>}
      </div>
      <Some items={fate ? [] : changes} first={10}>
        {(change) => (
          <div class="change">
            <div class="line-item">
              <span>
                <span class="chip">{words(change.kind)}</span> <b>{change.column}</b>
              </span>
            </div>
            {(change.before || change.after) && <Diff text={diffOf(change)} />}
          </div>
        )}
      </Some>
    </article>
  );
}

function diffOf({ before, after }: Change): string {
  const marked = (mark: string, text: string | null) =>
    text?.split("\n").map((line) => `${mark} ${line}`) ?? [];
  return [...marked("-", before), ...marked("+", after)].join("\n");
}
