/** A figure at each build, oldest on the left. The scale starts at zero, so a wobble looks like one. */
import { useState } from "preact/hooks";
import type { Reading } from "../data/contract";
import { moment } from "./format";

const [WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM] = [340, 104, 40, 8, 8, 6];
const MOST_DOTS = 30;

interface Props {
  title: string;
  readings: Reading[];
  format: (value: number) => string;
  formatAxis?: (value: number) => string;
}

export function Chart({ title, readings, format, formatAxis = format }: Props) {
  const [pointed, setPointed] = useState<number | undefined>(undefined);
  const last = readings.length - 1;
  const top = roundUp(Math.max(...readings.map(([, value]) => value)));
  const span = WIDTH - LEFT - RIGHT;
  const xOf = (index: number) => LEFT + (last ? index / last : 0.5) * span;
  const yOf = (value: number) => TOP + (1 - value / top) * (HEIGHT - TOP - BOTTOM);
  const line = readings.map(([, value], index) => `${xOf(index)},${yOf(value)}`).join(" ");
  const chosen = Math.min(pointed ?? last, last);
  const [at, value] = readings[chosen]!;
  const point = (event: PointerEvent) => {
    const x = (event.offsetX / (event.currentTarget as Element).clientWidth) * WIDTH;
    setPointed(Math.max(0, Math.round(((x - LEFT) / span) * last)));
  };
  const summary = `${title}: from ${format(readings[0]![1])} to ${format(readings[last]![1])}`;

  return (
    <figure class="chart">
      <figcaption>
        <span class="clip">{title}</span>
        <time>{moment(at)}</time>
        <strong>{format(value)}</strong>
      </figcaption>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label={summary}
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        {[0, top / 2, top].map((level) => (
          <g key={level}>
            <line x1={LEFT} x2={WIDTH - RIGHT} y1={yOf(level)} y2={yOf(level)} />
            <text x={LEFT - 7} y={yOf(level) + 3}>
              {formatAxis(level)}
            </text>
          </g>
        ))}
        <polygon points={`${xOf(0)},${yOf(0)} ${line} ${xOf(last)},${yOf(0)}`} />
        <polyline points={line} />
        {last < MOST_DOTS && readings.map(([, one], index) => <circle cx={xOf(index)} cy={yOf(one)} r="2" />)}
        <circle class="chosen" cx={xOf(chosen)} cy={yOf(value)} r="4" />
      </svg>
    </figure>
  );
}

function roundUp(value: number): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((factor) => unit * factor >= value)!;
}
