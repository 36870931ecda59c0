"""A destination on airbyte-cdk that appends records to one file. Its echoes lose their ids."""

import json
import sys

from airbyte_cdk.destinations import Destination
from airbyte_cdk.models import (
    AirbyteConnectionStatus,
    ConnectorSpecification,
    DestinationSyncMode,
    Status,
    Type,
)


class AppendToFile(Destination):
    def spec(self, logger):
        return ConnectorSpecification(
            connectionSpecification={"type": "object", "properties": {"path": {"type": "string"}}},
            supported_destination_sync_modes=[DestinationSyncMode.append],
        )

    def check(self, logger, config):
        return AirbyteConnectionStatus(status=Status.SUCCEEDED)

    def write(self, config, configured_catalog, input_messages):
        with open(config["path"], "a") as file:
            for message in input_messages:
                if message.type == Type.RECORD:
                    print(json.dumps(message.record.data), file=file, flush=True)
                elif message.type == Type.STATE:
                    yield message


AppendToFile().run(sys.argv[1:])
