# A small shop, from raw files to a report. docs/getting-started.md walks through it.
flows:
  # Clicks are appended. Bots are left out, and a click without a user goes to shop.events_quarantine.
  events:
    from: {files: ./events}
    every: 5s
    transform:
      - filter: kind <> 'bot'
      - derive:
          country: upper(geo.country)
    columns:
      total: decimal(12,2)
    validate:
      known_user: user_id is not null
    to:
      table: shop.events
      partition_by:
        - day(event_time)

  # Each order keeps only its newest row, and a cancelled one is deleted.
  orders:
    from: {files: ./orders}
    every: 5s
    to:
      table: shop.orders
      key: [id]
      order_by: updated_at
      delete_when: status = 'cancelled'

  # A lookup, for the join below and for programs.
  user_activity:
    from: {flow: events}
    every: 5s
    aggregate: select user_id, count(*) as events from input group by user_id
    to: {lookup: {key: [user_id]}}

  # A row for each country, kept up to date.
  revenue:
    from: {flow: events}
    every: 5s
    join:
      buyer: {lookup: user_activity, using: [user_id]}
    aggregate: |
      select country, sum(total) as revenue, max(buyer.events) as most_clicks
      from input where kind = 'purchase' group by country
    to: {table: shop.revenue}
