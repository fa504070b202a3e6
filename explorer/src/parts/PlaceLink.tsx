import { centredOn, type Route } from "../state/route";
import { catalog } from "../state/shown";
import { Link } from "./controls";
import { StageIcon } from "./marks";
import { WrappedName } from "./Name";

/** A dataset or a column, as a link that centres the graph on it unless `to` says otherwise. */
export function PlaceLink({
  node,
  column,
  to,
}: {
  node: string;
  column?: string | null;
  to?: Partial<Route>;
}) {
  const found = catalog.value?.nodes.get(node);
  return (
    <Link class="place" to={to ?? centredOn(node, column)}>
      {found && <StageIcon stage={found.stage} />}
      <span>
        <span class={column ? "muted" : ""}>
          <WrappedName name={`${found?.name ?? node}${column ? "." : ""}`} />
        </span>
        {column && <WrappedName name={column} />}
      </span>
    </Link>
  );
}
