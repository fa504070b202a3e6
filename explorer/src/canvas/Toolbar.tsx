import { ListFilter, X } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { Catalog } from "../model/catalog";
import { tagsOf, tally } from "../model/search";
import { Segments } from "../parts/controls";
import { STAGES } from "../parts/marks";
import { adjust, centredOn, go, route, toggle } from "../state/route";
import { runs, trail } from "../state/shown";

const DEPTHS = ["0", "1", "2", "3", "4", "5", "all"];

export function Toolbar({ catalog }: { catalog: Catalog }) {
  const { focus, colour, rows, tag, owner, why } = route.value;
  return (
    <div class="toolbar" role="toolbar" aria-label="Graph options">
      {focus && !trail.value && !why && (
        <div class="floating">
          <Depth side="up" label="Upstream" />
          <Depth side="down" label="Downstream" />
          <button class="quiet" onClick={() => go(centredOn(""))}>
            Whole project
          </button>
        </div>
      )}
      {trail.value && (
        <label class="floating check">
          <input
            type="checkbox"
            checked={rows !== "off"}
            onChange={() => adjust({ rows: rows === "off" ? "on" : "off" })}
          />
          Filters and joins
        </label>
      )}
      <Filters catalog={catalog} />
      {tag && <Applied label={`Tag: ${tag}`} clear={() => adjust({ tag: "" })} />}
      {owner && <Applied label={`Owner: ${owner}`} clear={() => adjust({ owner: "" })} />}
      {runs.value.length > 0 && (
        <div class="floating toolbar-end">
          <Segments
            label="Colour by"
            options={{ stage: "Stage", health: "Health" }}
            value={colour}
            onChange={(value) => adjust({ colour: value })}
          />
        </div>
      )}
    </div>
  );
}

function Depth({ side, label }: { side: "up" | "down"; label: string }) {
  return (
    <label class="depth">
      {label}
      <select
        aria-label={`${label} depth`}
        value={route.value[side]}
        onChange={(event) => adjust({ [side]: event.currentTarget.value, more: [], less: [] })}
      >
        {DEPTHS.map((depth) => (
          <option key={depth}>{depth}</option>
        ))}
      </select>
    </label>
  );
}

function Applied({ label, clear }: { label: string; clear: () => void }) {
  return (
    <button class="floating applied" onClick={clear} title="Clear this filter">
      {label} <X size={13} />
    </button>
  );
}

function Filters({ catalog }: { catalog: Catalog }) {
  const { hide } = route.value;
  const { stages, tags, owners } = useMemo(
    () => ({
      stages: new Map(tally(catalog.nodes.values(), (node) => [node.stage])),
      tags: tally(catalog.nodes.values(), tagsOf),
      owners: tally(catalog.nodes.values(), (node) => node.owners),
    }),
    [catalog],
  );
  const present = Object.entries(STAGES).filter(([stage]) => stages.has(stage));
  return (
    <details class="filters">
      <summary class="floating">
        <ListFilter size={14} /> Filter {hide.length > 0 && <span class="count">{hide.length} hidden</span>}
      </summary>
      <div class="floating menu">
        {present.map(([stage, { Icon, label }]) => (
          <label key={stage} class="check" data-stage={stage}>
            <input type="checkbox" checked={!hide.includes(stage)} onChange={() => toggle("hide", stage)} />
            <Icon size={14} /> {label} <span class="count">{stages.get(stage)}</span>
          </label>
        ))}
        <Choice field="tag" label="Tag" options={tags} />
        <Choice field="owner" label="Owner" options={owners} />
      </div>
    </details>
  );
}

function Choice(props: { field: "tag" | "owner"; label: string; options: [string, number][] }) {
  if (!props.options.length) return null;
  return (
    <label class="choice">
      {props.label}
      <select
        value={route.value[props.field]}
        onChange={(event) => adjust({ [props.field]: event.currentTarget.value })}
      >
        <option value="">Any</option>
        {props.options.map(([name, count]) => (
          <option key={name} value={name}>
            {name} ({count})
          </option>
        ))}
      </select>
    </label>
  );
}
