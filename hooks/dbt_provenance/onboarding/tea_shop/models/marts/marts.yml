version: 2

models:
  - name: orders
    description: One row per order, with what was paid for it.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: amount
        description: The payments received, in euros.

  - name: customers
    description: One row per customer, with their spending so far.
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
      - name: lifetime_value
        description: The payments for all shipped orders, in euros.

  - name: daily_revenue
    description: Shipped orders and their revenue, by the day of the order.
    columns:
      - name: revenue
        description: In euros.
        data_tests: [not_null]

  - name: product_sales
    description: The units shipped of each product.

exposures:
  - name: revenue_dashboard
    label: Revenue dashboard
    type: dashboard
    url: https://example.com/dashboards/revenue
    owner:
      name: Finance team
      email: finance@example.com
    depends_on:
      - ref('daily_revenue')
      - ref('customers')
