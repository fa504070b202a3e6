-- Replaces the outbox with one batch of copies of the table `sample`, each copy under jobs of its own.
delete from shop.lineage.outbox_receipts;
delete from shop.lineage.outbox_messages;
delete from shop.lineage.outbox_batches where event = 'emptied';
insert into shop.lineage.outbox_messages
select sample.* replace (message_id || '/' || n as message_id, job || '/' || n // size as job, n as ordinal)
from range({events}) as numbers (n)
cross join (select count(*) as size from sample)
join sample on sample.ordinal = n % size
order by n
