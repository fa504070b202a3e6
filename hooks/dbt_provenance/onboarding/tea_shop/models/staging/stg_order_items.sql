select
    items.order_id,
    products.name as product,
    products.category,
    items.quantity
from {{ source('webshop', 'order_items') }} as items
join {{ source('webshop', 'products') }} as products on products.id = items.product_id
