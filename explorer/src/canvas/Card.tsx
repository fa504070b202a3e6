import { ChevronDown, Funnel, Minus, Tag, TriangleAlert } from "lucide-preact";
import type { Side } from "../model/catalog";
import type { Row } from "../model/rows";
import type { Card } from "../model/scene";
import { CutName } from "../parts/Name";
import { DerivationMark, HealthMark, StageIcon } from "../parts/marks";
import { compact, plural, words } from "../parts/format";
import { adjust, centredOn, go, route, selecting, toggle } from "../state/route";
import { healthOf, selected, selectedColumn } from "../state/shown";
import { hasList, type Box } from "./geometry";

const SIDES = { up: "upstream", down: "downstream" };

export function CardView({ card, box }: { card: Card; box: Box }) {
  const { node } = card;
  const health = healthOf(node.id);
  const isSelected = selected.value?.id === node.id;
  const isOpen = route.value.open.includes(node.id);
  const isDoubtful = node.trace === "partial" || node.trace === "unresolved";
  const showsHealth =
    health.state !== "unknown" && (health.state !== "healthy" || route.value.colour === "health");
  const rows = health.rows === null ? [] : [`${compact(health.rows)} row${health.rows === 1 ? "" : "s"}`];
  const facts = [words(node.materialization ?? node.kind), ...rows];
  return (
    <div
      class="card"
      style={{
        transform: `translate(${box.x}px, ${box.y}px)`,
        width: `${box.width}px`,
        height: `${box.height}px`,
      }}
      data-node={node.id}
      data-stage={node.stage}
      data-health={health.state}
      data-mark={card.cause ? "cause" : card.mark}
      data-dim={card.dim || undefined}
      data-selected={isSelected || undefined}
      data-trace={node.trace ?? undefined}
    >
      {card.mark && <span class="card-flag">{card.mark}</span>}
      <div class="card-header">
        <button
          class="card-title"
          title={node.name}
          aria-pressed={isSelected}
          onClick={() => go(selecting(node.id))}
          onDblClick={() => go(centredOn(node.id))}
        >
          <StageIcon stage={node.stage} />
          <span class="card-text">
            <strong>
              <CutName name={node.name} />
            </strong>
            <small>
              {showsHealth && <HealthMark health={health} />}
              {isDoubtful ? (
                <em class="clip">{node.trace}</em>
              ) : (
                <span class="clip">{showsHealth ? facts.at(-1) : facts.join(" · ")}</span>
              )}
            </small>
          </span>
        </button>
        {node.columns.length > 0 && (
          <button
            class="card-fold"
            aria-expanded={isOpen}
            aria-label={`${isOpen ? "Fold" : "Unfold"} the columns of ${node.name}`}
            title={plural(node.columns.length, "column")}
            onClick={() => toggle("open", node.id)}
          >
            {node.columns.length}
            <ChevronDown size={12} />
          </button>
        )}
      </div>
      {hasList(card) && <Columns card={card} chosen={isSelected ? selectedColumn.value?.[0] : undefined} />}
      {card.cause && (
        <div class="card-cause">
          <b>
            <TriangleAlert size={13} /> Root cause: {words(card.cause.kind)}
          </b>
          <p title={card.cause.evidence}>{card.cause.evidence}</p>
        </div>
      )}
      <Expander card={card} side="up" />
      <Expander card={card} side="down" />
    </div>
  );
}

function Columns({ card, chosen }: { card: Card; chosen?: string }) {
  const { id } = card.node;
  return (
    <div class="card-rows">
      {card.rowRules.length > 0 && (
        <div class="row row-rules">
          <Funnel size={12} />
          <span class="clip">rows by {card.rowRules.map(words).join(", ")}</span>
        </div>
      )}
      {card.rows.map((row) => (
        <ColumnRow key={row.column[0]} node={id} row={row} isChosen={row.column[0] === chosen} />
      ))}
      {card.spare > 0 && (
        <button class="row row-more" onClick={() => toggle("long", id)}>
          Show {plural(card.spare, "more column")}
        </button>
      )}
    </div>
  );
}

function ColumnRow({ node, row, isChosen }: { node: string; row: Row; isChosen: boolean }) {
  const [name, type, derivation, tags] = row.column;
  return (
    <button
      class="row"
      data-column={name}
      data-lit={row.lit}
      data-change={row.change}
      aria-pressed={isChosen}
      onClick={() => go(selecting(node, isChosen ? null : name))}
    >
      <DerivationMark derivation={derivation} />
      <span class="clip row-name" title={name}>
        {name}
      </span>
      {tags && (
        <span class="row-tag" title={tags.join(", ")}>
          <Tag size={11} aria-label={tags.join(", ")} />
        </span>
      )}
      <span class="clip row-type">{row.change ? words(row.change) : type.toLowerCase()}</span>
      {row.expression && (
        <code class="clip" title={row.expression}>
          {row.expression}
        </code>
      )}
    </button>
  );
}

function Expander({ card, side }: { card: Card; side: Side }) {
  const key = `${side}:${card.node.id}`;
  const hidden = card.hidden[side];
  if (!hidden && !card.collapsible[side]) return null;
  const { more, less } = route.value;
  const without = (list: string[]) => list.filter((one) => one !== key);
  const label = `${hidden ? `Show ${hidden} more` : "Hide what is"} ${SIDES[side]} of ${card.node.name}`;
  const expand = () => adjust(less.includes(key) ? { less: without(less) } : { more: [...more, key] });
  const collapse = () => adjust({ more: without(more), less: more.includes(key) ? less : [...less, key] });
  return (
    <button
      class="expander"
      data-side={side}
      aria-expanded={!hidden}
      aria-label={label}
      title={label}
      onClick={hidden ? expand : collapse}
    >
      {hidden ? `+${hidden}` : <Minus size={11} />}
    </button>
  );
}
