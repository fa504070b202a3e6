select
    items.category,
    items.product,
    sum(items.quantity) as units_sold
from {{ ref('stg_order_items') }} as items
join {{ ref('stg_orders') }} as orders on orders.order_id = items.order_id
where orders.status = 'shipped'
group by items.category, items.product
