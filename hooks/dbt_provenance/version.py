"""The release number. `dbt_project.yml` and `macros/version.sql` carry the same one."""

__version__ = "0.1.0"
