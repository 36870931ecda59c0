CREATE TABLE customers (
    id integer PRIMARY KEY,
    city text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE orders (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id integer NOT NULL REFERENCES customers,
    total numeric(10, 2) NOT NULL
);

INSERT INTO customers (id, city) VALUES (1, 'Lisbon'), (2, 'Osaka'), (3, 'Nairobi');
INSERT INTO orders (customer_id, total) SELECT 1 + n % 3, n * 1.25 FROM generate_series(1, 1000) AS n;
