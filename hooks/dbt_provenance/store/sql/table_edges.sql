-- Each node with its table edges, and a row with none. One statement, as `graph_history` is slow to work out.
select distinct history.node_id, history.dataset_fqn, edge.parent_node_id, edge.parent_dataset, edge.origin
from graph_history as history
left join edge_versions as edge
  on edge.version_id = history.version_id and edge.environment = history.environment and edge.node_id = history.node_id
where history.environment = :environment and :in_force
