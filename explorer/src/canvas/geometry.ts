/** Sizes on the canvas. Cards are laid out before they exist, so `styles/cards.css` must agree. */
import type { Row } from "../model/rows";
import type { Card } from "../model/scene";

export const HEADER_HEIGHT = 54;
/** Of a column's name, a little above the average. */
const LETTER_WIDTH = 7;
const CAUSE_HEIGHT = 134;
const ROW_HEIGHT = 24;
const EXPRESSION_HEIGHT = 18;
const LIST_PADDING = 5;

export type Point = [x: number, y: number];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export function hasList(card: Card): boolean {
  return card.rows.length + card.rowRules.length > 0;
}

/** All cards are equally wide: enough for most of their names, within limits. */
export function widthOf(cards: Card[]): number {
  const lengths = cards.map((card) => card.node.name.length).sort((one, other) => one - other);
  const usual = lengths[Math.floor(lengths.length * 0.8)] ?? 0;
  const column = Math.max(0, ...cards.flatMap((card) => card.rows.map((row) => row.column[0].length)));
  return Math.min(280, Math.max(218, 60 + Math.ceil(usual * 7.4), 44 + column * LETTER_WIDTH));
}

/** How many letters of a column's name fit a card. */
export function lettersIn(width: number): number {
  return Math.floor((width - 44) / LETTER_WIDTH);
}

export function heightOf(card: Card): number {
  const list = topOfRow(card, card.rows.length) + (card.spare || card.isLong ? ROW_HEIGHT : 0) + LIST_PADDING;
  return (hasList(card) ? list : HEADER_HEIGHT) + (card.cause ? CAUSE_HEIGHT : 0);
}

/** How far down a card a wire ends: at the line for filters and joins, the header, a column or the rest. */
export function portOf(card: Card, column: string | null, isIndirect: boolean): number {
  if (isIndirect) return HEADER_HEIGHT + LIST_PADDING + ROW_HEIGHT / 2;
  const index = card.rows.findIndex((row) => row.column[0] === column);
  return column === null
    ? HEADER_HEIGHT / 2
    : topOfRow(card, index < 0 ? card.rows.length : index) + ROW_HEIGHT / 2;
}

function topOfRow(card: Card, index: number): number {
  const height = (row: Row) => ROW_HEIGHT + (row.expression ? EXPRESSION_HEIGHT : 0);
  const first = HEADER_HEIGHT + LIST_PADDING + (card.rowRules.length ? ROW_HEIGHT : 0);
  return card.rows.slice(0, index).reduce((top, row) => top + height(row), first);
}

/** A smooth path that runs level at each point, and so past the cards between its ends. */
export function curve(points: Point[]): string {
  const segments = points.slice(1).map(([x, y], index) => {
    const [fromX, fromY] = points[index]!;
    const pull = x >= fromX ? (x - fromX) / 2 : 90;
    return `C${fromX + pull},${fromY} ${x - pull},${y} ${x},${y}`;
  });
  return `M${points[0]}${segments.join("")}`;
}

export function bounds(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}
