name: tea_shop
version: "1.0.0"
profile: tea_shop

flags:
  send_anonymous_usage_stats: false

vars:
  provenance:
    measure: columns

models:
  tea_shop:
    staging:
      +materialized: view
    intermediate:
      +materialized: ephemeral
    marts:
      +materialized: table
