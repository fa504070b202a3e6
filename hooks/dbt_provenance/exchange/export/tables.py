"""The inventory's own lists: as one JSON document, or as a Parquet file each."""

import io
import json
from datetime import datetime
from typing import Any, get_type_hints

from dbt_provenance.errors import MissingExtraError
from dbt_provenance.exchange.export.inventory import Inventory


def as_json(inventory: Inventory) -> str:
    lists = {name: [row._asdict() for row in rows] for name, (_, rows) in inventory.tables().items()}
    return json.dumps(_origin(inventory) | lists, default=datetime.isoformat) + "\n"


def as_parquet(inventory: Inventory) -> dict[str, bytes]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as error:
        raise MissingExtraError("Parquet", "export") from error
    # Declared, or a column that holds only nulls today would have another type tomorrow.
    types: dict[Any, Any] = {
        bool: pyarrow.bool_(),
        int | None: pyarrow.int64(),
        datetime | None: pyarrow.timestamp("us", "UTC"),
        list[str]: pyarrow.list_(pyarrow.string()),
    }
    files = {}
    for name, (row_type, rows) in inventory.tables().items():
        fields = [(key, types.get(hint, pyarrow.string())) for key, hint in get_type_hints(row_type).items()]
        values = [[row[index] for row in rows] for index in range(len(fields))]
        file = io.BytesIO()
        parquet.write_table(pyarrow.table(values, schema=pyarrow.schema(fields, _origin(inventory))), file)
        files[f"{name}.parquet"] = file.getvalue()
    return files


def _origin(inventory: Inventory) -> dict[str, Any]:
    return {"environment": inventory.environment, "as_of": inventory.at.isoformat()}
