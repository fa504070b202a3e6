-- The payment provider's new export gives yesterday's amounts in euros, in the column that held cents.
update raw.payments set amount_cents = amount_cents // 100
where order_id in (select id from raw.orders where ordered_at >= current_date - 1);
