/** Documents packed into the file by `dbt-provenance site` (`web/site.py`). */
import { keyOf, Refusal } from "./contract";
import type { Content, Kind, Place, Query, Source, Step, Trail } from "./contract";

interface Contents {
  /** What the first screen needs, by key. */
  plain: Record<string, unknown>;
  /** The pack that holds all documents about a node, or the one document with that key. */
  shelves: Record<string, number>;
  trail_limit: number;
}

interface Pack {
  positions: Record<string, number>;
  documents: unknown[];
}

type Direction = "upstream" | "downstream";

export class OfflineSource implements Source {
  readonly live = false;
  private readonly packs = new Map<number, Promise<Pack>>();

  constructor(private readonly contents: Contents) {}

  async load<K extends Kind>(kind: K, query: Query<K>): Promise<Content<K>> {
    if (kind === "trail") return this.trail(query as Query<"trail">);
    const key = keyOf(kind, query);
    const found = this.contents.plain[key] ?? (await this.unpack(key, "node" in query ? query.node : key));
    if (found === undefined) {
      throw new Refusal("This file does not hold that answer. Run dbt-provenance serve to ask for it.", 404);
    }
    return found as Content<K>;
  }

  private async unpack(key: string, shelf: string): Promise<unknown> {
    const number = this.contents.shelves[shelf];
    if (number === undefined) return undefined;
    if (!this.packs.has(number)) this.packs.set(number, inflate(number));
    const pack = await this.packs.get(number)!;
    return pack.documents[pack.positions[key] ?? -1];
  }

  private async trail({ node, column, version }: Query<"trail">): Promise<Trail> {
    const [up, down] = await Promise.all([
      this.follow({ node, column }, "upstream", version),
      this.follow({ node, column }, "downstream", version),
    ]);
    return { upstream: up.steps, downstream: down.steps, cut: up.cut || down.cut };
  }

  /** The walk of `web/documents/trail.py`, over the moves that it wrote down. A test holds them equal. */
  private async follow(start: Place, direction: Direction, version: string) {
    const far = (step: Step) => (direction === "upstream" ? step.parent : step.child);
    const nodes = new Set([start.node]);
    const steps = new Map<string, Step>();
    let cut = false;
    const take = (step: Step) => {
      const fits = nodes.has(far(step).node) || nodes.size <= this.contents.trail_limit;
      if (fits) nodes.add(far(step).node);
      if (fits) steps.set(JSON.stringify(step), step);
      cut ||= !fits;
      return fits;
    };

    const places = new Map([[JSON.stringify(start), start]]);
    const aside: Step[] = [];
    for (const place of places.values()) {
      const moves = await this.load("moves", { node: place.node, version });
      const own = Object.hasOwn(moves[direction], place.column!) ? moves[direction][place.column!]! : [];
      for (const step of direction === "upstream" ? [...own, ...moves.rows] : own) {
        if (step.effect !== "value") aside.push(step);
        else if (take(step)) places.set(JSON.stringify(far(step)), far(step));
      }
    }
    aside.forEach(take);
    return { steps: [...steps.values()], cut };
  }
}

async function inflate(number: number): Promise<Pack> {
  const binary = atob(document.getElementById(`pack-${number}`)!.textContent!);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body!.pipeThrough(new DecompressionStream("gzip"))).json();
}
