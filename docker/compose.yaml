# A shop, a warehouse, and a sync from one to the other. In this folder:
#   docker compose run --rm culvert
#   docker compose exec warehouse psql -U postgres -c 'TABLE customers_scd'
name: culvert

x-database: &database
  image: postgres:15
  environment:
    POSTGRES_PASSWORD: example
  healthcheck:
    # Over TCP: while it runs its init scripts, the server listens only on its socket.
    test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
    interval: 1s
    retries: 60

services:
  shop:
    <<: *database
    volumes:
      - ./shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro

  warehouse:
    <<: *database

  culvert:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [sync]
    environment:
      SHOP_URL: postgresql://postgres:example@shop/postgres
      WAREHOUSE_URL: postgresql://postgres:example@warehouse/postgres
    volumes:
      - ./culvert.yaml:/work/culvert.yaml:ro
      - home:/var/lib/culvert
    depends_on:
      shop: {condition: service_healthy}
      warehouse: {condition: service_healthy}

volumes:
  home:
