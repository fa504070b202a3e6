import type { Origin, Place, Step } from "../data/contract";
import { linkKey } from "../model/catalog";
import { describeStep } from "../parts/format";
import { selected } from "../state/shown";
import type { Drawing } from "./drawing";
import { curve, HEADER_HEIGHT, portOf, type Point } from "./geometry";

/** Each has its own dashes as well as its own colour. */
export type LineStyle =
  "value" | "rows" | "declared" | "unresolved" | "table" | "cause" | "added" | "removed";

export function styleOf(step: Step): LineStyle {
  if (step.effect === "unresolved") return "unresolved";
  if (step.origin !== "parsed") return "declared";
  return step.effect === "rows" ? "rows" : step.effect === "value" ? "value" : "table";
}

export function Lines({ drawing }: { drawing: Drawing }) {
  const cards = new Map(drawing.cards.map((card) => [card.node.id, card]));
  const chosen = selected.value?.id;
  const way = (parent: string, from: number, child: string, to: number): Point[] => {
    const [start, end] = [drawing.boxes.get(parent)!, drawing.boxes.get(child)!];
    const detour = drawing.detours.get(linkKey({ parent, child })) ?? [];
    return [[start.x + start.width, start.y + from], ...detour, [end.x - 5, end.y + to]];
  };
  const port = ({ node, column }: Place, isIndirect = false) => portOf(cards.get(node)!, column, isIndirect);
  const tableStyle = (origin: Origin) => (origin === "parsed" ? "table" : "declared");
  const links = drawing.links.filter((link) => link.emphasis !== "wired");
  // The wires to columns that a card does not list fall together. Values are drawn on top.
  const wires = new Map(
    drawing.wires
      .filter(({ parent, child }) => parent.node !== child.node)
      .sort((one, other) => Number(one.effect === "value") - Number(other.effect === "value"))
      .map((step) => {
        const { parent, child } = step;
        const points = way(parent.node, port(parent), child.node, port(child, step.effect === "rows"));
        const title = [describeStep(step), step.expression ?? step.reason].filter(Boolean).join(": ");
        return [`${points} ${styleOf(step)}`, { points, look: styleOf(step), title }] as const;
      }),
  );

  return (
    <svg class="lines" aria-hidden="true">
      {links.map(({ parent, child, origin, fate, emphasis }) => (
        <Line
          key={linkKey({ parent, child })}
          points={way(parent, HEADER_HEIGHT / 2, child, HEADER_HEIGHT / 2)}
          look={emphasis === "cause" ? "cause" : (fate ?? tableStyle(origin))}
          class={`link ${emphasis ?? (parent === chosen || child === chosen ? "near" : "")}`}
        />
      ))}
      {[...wires].map(([key, wire]) => (
        <Line key={key} class="wire" {...wire} />
      ))}
    </svg>
  );
}

export function Line(props: { points: Point[]; look: LineStyle; class?: string; title?: string }) {
  const [x, y] = props.points.at(-1)!;
  return (
    <g class={`line ${props.class ?? ""}`} data-look={props.look}>
      {props.title && <title>{props.title}</title>}
      <path d={curve(props.points)} />
      <polygon points={`${x - 2},${y - 3.5} ${x + 5},${y} ${x - 2},${y + 3.5}`} />
    </g>
  );
}
