/** Places cards from left to right with d3-dag, off the main thread. */
import * as dag from "d3-dag";
import type { Box, Point } from "./geometry";

export interface Request {
  width: number;
  heights: number[];
  links: [parent: number, child: number][];
}

export interface Layout {
  boxes: Box[];
  /** For each link, the points that it passes on its way. */
  detours: Point[][];
}

const GAP_ACROSS = 62;
const GAP_DOWN = 28;
/** The simplex methods give shorter, straighter links, but their time grows steeply. */
const MOST_LINKS_TO_STRAIGHTEN = 45;
const MOST_LINKS_TO_SHORTEN = 150;
/** Leading each long link around the cards is what makes a dense graph slow and tall. */
const MOST_LINKS_TO_LEAD = 90;

function arrange({ width, heights, links }: Request): Layout {
  const graph = dag.graph<number, undefined>();
  const nodes = heights.map((height) => graph.node(height));
  const edges = links.map(([parent, child]) => graph.link(nodes[parent]!, nodes[child]!));
  const layering = links.length <= MOST_LINKS_TO_SHORTEN ? dag.layeringSimplex() : dag.layeringLongestPath();
  if (links.length > MOST_LINKS_TO_LEAD) dropLongLinks(graph, layering);

  // d3-dag draws from top to bottom, so its x is our y.
  dag
    .sugiyama()
    .layering(links.length > MOST_LINKS_TO_LEAD ? keepLayers : layering)
    .decross(dag.decrossTwoLayer().order(dag.twolayerAgg()).passes(6))
    .coord(links.length <= MOST_LINKS_TO_STRAIGHTEN ? dag.coordSimplex() : dag.coordGreedy())
    .nodeSize((node: dag.GraphNode<number>) => [node.data, width] as const)
    .gap([GAP_DOWN, GAP_ACROSS])(graph);

  const half = width / 2;
  const passing = ([y, x]: [number, number]): Point[] => [
    [x - half, y],
    [x + half, y],
  ];
  return {
    boxes: nodes.map(({ x, y, data }) => ({
      x: Math.round(y - half),
      y: Math.round(x - data / 2),
      width,
      height: data,
    })),
    detours: edges.map((edge) =>
      edge.source.y < edge.target.y ? edge.points.slice(1, -1).flatMap(passing) : [],
    ),
  };
}

/** Fixes each card's layer, then forgets the links that skip a layer, but for one to each lone card. */
function dropLongLinks(
  graph: dag.MutGraph<number, undefined>,
  layering: dag.Layering<number, undefined>,
): void {
  layering(graph, dag.layerSeparation);
  const span = (link: dag.GraphLink) => link.target.y - link.source.y;
  const long = [...graph.links()]
    .filter((link) => span(link) !== 1)
    .sort((one, other) => span(other) - span(one));
  const hasOthers = (node: dag.GraphNode) => node.nparentLinks() + node.nchildLinks() > 1;
  for (const link of long) if (hasOthers(link.source) && hasOthers(link.target)) link.delete();
}

function keepLayers<N, L>(graph: dag.Graph<N, L>, separation: dag.Separation<N, L>): number {
  const nodes = [...graph.nodes()];
  const first = Math.min(...nodes.map((node) => node.y));
  const [pitch, margin] = [separation(nodes[0], nodes[0]), separation(undefined, nodes[0])];
  for (const node of nodes) node.y = margin + (node.y - first) * pitch;
  return Math.max(...nodes.map((node) => node.y)) + margin;
}

onmessage = (event: MessageEvent<Request>) => postMessage(arrange(event.data));
