"""Has PyAirbyte copy a table between two local executables.

Arguments: source program, its config, destination program, its config.
"""

import json
import sys

import airbyte

source_program, source_config, destination_program, destination_config = sys.argv[1:]
source = airbyte.get_source(
    "source-culvert", config=json.loads(source_config), local_executable=source_program
)
destination = airbyte.get_destination(
    "destination-culvert",
    config=json.loads(destination_config),
    local_executable=destination_program,
)
source.check()
destination.check()
source.select_all_streams()
destination.write(source, cache=False, state_cache=False, force_full_refresh=True)
