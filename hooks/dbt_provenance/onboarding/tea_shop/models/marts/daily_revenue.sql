select
    order_date,
    count(order_id) as order_count,
    sum(amount) as revenue
from {{ ref('orders') }}
where status = 'shipped'
group by order_date
