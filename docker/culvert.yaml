name: shop
source: ${SHOP_URL}
destination: ${WAREHOUSE_URL}
streams:
  customers:
    read: incremental
    write: dedup_history
    cursor: updated_at
  orders:
    read: incremental
    write: append
    cursor: id
