{% snapshot customer_tiers %}

{{ config(unique_key='customer_id', strategy='check', check_cols=['tier']) }}

select customer_id, tier from {{ ref('stg_customers') }}

{% endsnapshot %}
