"""The only code that imports dbt: the plugin, artifact reading and warehouse connections."""
