-- Loads twelve orders a day. The variables first_day and last_day count from today: -1 is yesterday.
create temporary table new_orders as
select
    (select coalesce(max(id), 0) from raw.orders) + row_number() over (order by day, slot) as id,
    current_date + day::integer + to_hours(8 + slot) as ordered_at
from generate_series(getvariable('first_day'), getvariable('last_day')) as days (day), range(12) as slots (slot);

insert into raw.orders
select
    id,
    1 + raw.pick('customer' || id, 120),
    case when raw.pick('status' || id, 15) = 0 then 'cancelled' else 'shipped' end,
    ordered_at,
    current_localtimestamp()
from new_orders;

insert into raw.order_items
select id * 10 + line, id, 1 + raw.pick('product' || id || '-' || line, 8), 1 + raw.pick('quantity' || id || '-' || line, 2)
from new_orders, range(3) as lines (line)
where line <= raw.pick('lines' || id, 3);

insert into raw.payments
select
    orders.id,
    orders.id,
    ['card', 'card', 'transfer', 'voucher'][1 + raw.pick('method' || orders.id, 4)],
    sum(items.quantity * products.price_cents)
from raw.orders
join raw.order_items as items on items.order_id = orders.id
join raw.products on products.id = items.product_id
where orders.status = 'shipped' and orders.id in (select id from new_orders)
group by orders.id;

update raw.customers set tier = 'regular'
where id in (select customer_id from raw.orders group by customer_id having count(*) >= 4);
