with spending as (
    select
        customer_id,
        count(order_id) as order_count,
        sum(amount) as lifetime_value
    from {{ ref('orders') }}
    where status = 'shipped'
    group by customer_id
),

final as (
    select
        customers.customer_id,
        customers.full_name,
        customers.email,
        customers.country,
        coalesce(spending.order_count, 0) as order_count,
        coalesce(spending.lifetime_value, 0) as lifetime_value
    from {{ ref('stg_customers') }} as customers
    left join spending on spending.customer_id = customers.customer_id
)

{{ provenance.with_audit_columns('final') }}
