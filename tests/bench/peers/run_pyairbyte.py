"""usage: run_pyairbyte.py SOURCE_PROGRAM SOURCE_CONFIG DESTINATION_URL"""

import json
import sys
from urllib.parse import urlsplit

import airbyte
from airbyte.caches import PostgresCache

program, config, target = sys.argv[1], json.loads(sys.argv[2]), urlsplit(sys.argv[3])
cache = PostgresCache(
    host=target.hostname,
    port=target.port,
    username=target.username,
    password=target.password,
    database=target.path[1:],
    schema_name="public",
)
source = airbyte.get_source("source-orders", config, local_executable=program, streams="*")
source.read(cache, write_strategy="replace", force_full_refresh=True, skip_validation=True)
