select
    id as order_id,
    customer_id,
    status,
    cast(ordered_at as date) as order_date,
    loaded_at
from {{ source('webshop', 'orders') }}
