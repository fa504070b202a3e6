-- Replaces the outbox with one batch of copies of the table `sample`, each copy under jobs of its own.
truncate lineage.outbox_receipts;
truncate lineage.outbox_messages;
delete from lineage.outbox_batches where event = 'emptied';
insert into lineage.outbox_messages (
  environment, destination, batch_id, run_id, message_id, ordinal, job, message_key, body, queued_at
)
select
  environment, destination, batch_id, run_id, message_id || '/' || n, n, job || '/' || (n - ordinal), message_key,
  body, queued_at
from generate_series(0, {events} - 1) as numbers (n)
cross join (select count(*) as size from sample) as counted
join sample on sample.ordinal = n % size
order by n
