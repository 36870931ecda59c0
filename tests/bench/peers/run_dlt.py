"""usage: run_dlt.py FILE_OR_URL DESTINATION_URL. No row becomes a Python object."""

import sys
import tempfile

import dlt
import pyarrow.csv
import pyarrow.parquet
from dlt.sources.sql_database import sql_table

source, target = sys.argv[1:]
if source.endswith(".csv"):
    blocks = pyarrow.csv.ReadOptions(block_size=16 << 20)
    rows = dlt.resource(iter(pyarrow.csv.open_csv(source, read_options=blocks)), name="orders")
elif source.endswith(".parquet"):
    rows = dlt.resource(pyarrow.parquet.ParquetFile(source).iter_batches(), name="orders")
else:
    rows = sql_table(
        source.replace("postgresql:", "postgresql+psycopg2:").replace("mysql:", "mysql+pymysql:"),
        "orders",
        backend="connectorx",
        backend_kwargs={"conn": source},
    )

if target.startswith("sqlite"):
    destination, dataset = dlt.destinations.sqlalchemy(target), "main"
elif target.startswith("file"):
    destination, dataset = dlt.destinations.filesystem(target), "main"
elif target.startswith("duckdb"):
    destination, dataset = dlt.destinations.duckdb(target.removeprefix("duckdb:///")), "main"
elif target.startswith("mysql"):
    url = target.replace("mysql:", "mysql+pymysql:")
    destination, dataset = dlt.destinations.sqlalchemy(url), target.rpartition("/")[2]
else:
    destination, dataset = dlt.destinations.postgres(target), "public"

with tempfile.TemporaryDirectory() as folder:
    pipeline = dlt.pipeline("bench", folder, destination=destination, dataset_name=dataset)
    # Parquet files are loaded through the database's ADBC driver.
    pipeline.run(rows, write_disposition="replace", loader_file_format="parquet")
