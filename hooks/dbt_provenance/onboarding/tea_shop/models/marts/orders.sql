{{ config(materialized='incremental', unique_key='order_id', on_schema_change='append_new_columns') }}

with final as (
    select
        orders.order_id,
        orders.customer_id,
        orders.order_date,
        orders.status,
        coalesce(payments.amount_paid, 0) as amount,
        orders.loaded_at
    from {{ ref('stg_orders') }} as orders
    left join {{ ref('int_order_payments') }} as payments on payments.order_id = orders.order_id
    {% if is_incremental() %}
    where orders.loaded_at > (select max(loaded_at) from {{ this }})
    {% endif %}
)

{{ provenance.with_audit_columns('final') }}
