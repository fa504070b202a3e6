"""Getting messages to their receivers: in order within a job, confirmed, and never holding dbt up."""
