#!/usr/bin/env bash
# Syncs two days' exports of a price list into SQLite, and shows the tables.
# usage: run.sh FOLDER, with culvert on the PATH
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
rm -f demo.db
cp "$here/culvert.yaml" .

show() {
  printf '\n%s\n' "$1"
  sqlite3 -box demo.db "$2"
}

for day in monday tuesday; do
  printf '\n$ culvert sync    # %s\n' "$day"
  cp "$here/$day.jsonl" cars.jsonl
  culvert sync
done

show "cars holds the current rows:" "SELECT id, make, model, price FROM cars ORDER BY id"
show "cars_powertrain_specs holds their nested objects:" "
  SELECT make, horsepower, transmission
  FROM cars JOIN cars_powertrain_specs ON _airbyte_cars_foreign_hash_id = _airbyte_cars_hash_id
  ORDER BY id"
show "cars_scd holds every version. The Mazda changed, and the Lotus is gone:" "
  SELECT id, make, price, strftime('%H:%M:%f', _airbyte_start_at) AS start,
         strftime('%H:%M:%f', _airbyte_end_at) AS end, _airbyte_active_row AS active
  FROM cars_scd ORDER BY id, _airbyte_start_at"
printf '\nLook around with: sqlite3 %s/demo.db\n' "$PWD"
