-- A reader function [duckdb]
select w from read_csv('data/in.csv', header = true) where e > 0
--> w: data/in.csv.w | rows: data/in.csv.e

-- A bare path [duckdb]
select orders.w from 'data/orders.parquet'
--> w: data/orders.parquet.w

-- Several files [duckdb]
select w from read_parquet(['p.parquet', 'q.parquet'])
--> w: p.parquet.w q.parquet.w

-- Declared columns [duckdb]
select * from read_json('p.json', columns = {w: 'int', e: 'text'})
--> w: p.json.w | e: p.json.e

-- A star over a file [duckdb]
select * from read_csv_auto('p.csv')
--> *?: | doubt: the columns of p.csv are not known

-- Read files [databricks]
select w from read_files('/landing/p', format => 'csv')
--> w: /landing/p.w

-- A format and a path [databricks spark]
select w from parquet.`/landing/p`
--> w: /landing/p.w

-- A stage [snowflake]
select $1 as w, p.$2 as e from @landing/p p
--> w: @landing/p.$1 | e: @landing/p.$2
