"""Reads the answers of `extract`."""


def inputs(model, column):
    """A column's inputs as `table.column`, without database and schema."""
    [found] = [one for one in model["columns"] if one["name"] == column]
    return places(found["inputs"])


def places(edges):
    return {f"{edge['table'].rpartition('.')[2]}.{edge['column']}" for edge in edges}


def extract(project):
    """What `extract` says of each model, by name."""
    models = project.provenance("extract", "--format", "json").json["models"]
    return {node.rpartition(".")[2]: lineage for node, lineage in models.items()}
