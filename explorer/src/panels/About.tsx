import type { Dataset, NodeOutline } from "../data/contract";
import { read } from "../data/documents";
import type { Side } from "../model/catalog";
import { Link, Section, Some } from "../parts/controls";
import { ago, compact, whole } from "../parts/format";
import { StatusPill } from "../parts/marks";
import { WrappedName } from "../parts/Name";
import { PlaceLink } from "../parts/PlaceLink";
import { centredOn } from "../state/route";
import { catalog, healthOf, runs } from "../state/shown";

export function About({ node, dataset }: { node: NodeOutline; dataset: Dataset }) {
  const health = healthOf(node.id);
  const chips = (field: "tag" | "owner", values: string[]) =>
    values.length > 0 &&
    values.map((value) => (
      <Link key={value} class="chip" to={{ ...centredOn(""), [field]: value }}>
        {value}
      </Link>
    ));
  const facts = {
    Owner: chips("owner", node.owners),
    Tags: chips("tag", node.tags),
    Relation: dataset.fqn && (
      <code>
        <WrappedName name={dataset.fqn} />
      </code>
    ),
    Project: node.package,
    File: dataset.path && (
      <code>
        <WrappedName name={dataset.path} />
      </code>
    ),
    Link: dataset.url && <Outward url={dataset.url} />,
    Built: health.built_at && ago(health.built_at),
  };
  return (
    <>
      {health.reason && (
        <p class="callout" data-health={health.state}>
          {health.reason}
        </p>
      )}
      {dataset.reason && (
        <p class="callout doubtful">
          <b>Column lineage is {node.trace}.</b> {dataset.reason}
        </p>
      )}
      <p class={dataset.description ? "description" : "muted"}>{dataset.description || "No description."}</p>
      <div class="figures">
        {health.rows !== null && <Figure label="Rows" value={health.rows} />}
        <Figure label="Upstream" value={catalog.value!.reach(node.id, "up").size} />
        <Figure label="Downstream" value={catalog.value!.reach(node.id, "down").size} />
      </div>
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .flatMap(([label, value]) => [<dt>{label}</dt>, <dd>{value}</dd>])}
      </dl>
      <Neighbours node={node.id} side="up" title="Reads" />
      <Neighbours node={node.id} side="down" title="Read by" />
      {dataset.tests.length > 0 && <Tests node={node.id} tests={dataset.tests} />}
    </>
  );
}

/** Anything but a web address stays text, so that a `javascript:` URL in YAML cannot run. */
function Outward({ url }: { url: string }) {
  if (!/^https?:\/\//i.test(url)) return <code>{url}</code>;
  return (
    <a href={url} target="_blank" rel="noopener noreferrer">
      {url}
    </a>
  );
}

function Figure({ label, value }: { label: string; value: number }) {
  return (
    <div title={whole(value)}>
      <strong>{value < 1e6 ? whole(value) : compact(value)}</strong>
      <span>{label}</span>
    </div>
  );
}

function Neighbours({ node, side, title }: { node: string; side: Side; title: string }) {
  const links = catalog.value!.linksOf(node, side);
  if (!links.length) return null;
  return (
    <Section title={title} count={links.length}>
      <Some items={links} first={8}>
        {(link) => (
          <div class="line-item">
            <PlaceLink node={side === "up" ? link.parent : link.child} />
            {(link.fate || link.origin !== "parsed") && <span class="chip">{link.fate ?? link.origin}</span>}
          </div>
        )}
      </Some>
    </Section>
  );
}

function Tests({ node, tests }: { node: string; tests: Dataset["tests"] }) {
  const checks = (runs.value.length && read("activity", { node }).content?.checks) || {};
  return (
    <Section title="Tests" count={tests.length}>
      <Some items={tests} first={8}>
        {(test) => (
          <div class="line-item">
            <span class="clip">
              {test.name} <span class="muted">{test.column}</span>
            </span>
            {checks[test.id] && <StatusPill status={checks[test.id]!} />}
          </div>
        )}
      </Some>
    </Section>
  );
}
