select database_name, schema_name, table_name, column_name, data_type
from duckdb_columns()
where lower(schema_name) in ({schemas}) and lower(table_name) in ({tables})
order by database_name, schema_name, table_name, column_index
