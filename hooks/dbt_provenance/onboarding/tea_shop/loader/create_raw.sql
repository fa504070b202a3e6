-- The shop's raw tables, as a loading tool would keep them. All the data is made up.
create schema raw;

-- A number from 0 to n - 1 that is the same on every machine.
create macro raw.pick(seed, n) as ('0x' || left(md5(seed), 7))::integer % n;

create table raw.products (id integer, name varchar, category varchar, price_cents integer);
insert into raw.products values
    (1, 'Assam breakfast, 250 g', 'black tea', 890),
    (2, 'Earl Grey, 250 g', 'black tea', 950),
    (3, 'Sencha, 100 g', 'green tea', 1150),
    (4, 'Matcha, 30 g', 'green tea', 2400),
    (5, 'Rooibos, 200 g', 'herbal tea', 720),
    (6, 'Peppermint, 100 g', 'herbal tea', 540),
    (7, 'Glass teapot', 'teaware', 3200),
    (8, 'Steel infuser', 'teaware', 680);

create table raw.customers as
select
    id::integer as id,
    'Customer ' || id as full_name,
    'Customer' || id || '@example.com' as email,
    ['DE', 'DE', 'FR', 'NL', 'SE'][1 + raw.pick('country' || id, 5)] as country,
    'standard' as tier
from range(1, 121) as customers (id);

create table raw.orders (id integer, customer_id integer, status varchar, ordered_at timestamp, loaded_at timestamp);
create table raw.order_items (id integer, order_id integer, product_id integer, quantity integer);
create table raw.payments (id integer, order_id integer, method varchar, amount_cents integer);
