"""Runs a low-code manifest as Airbyte's images do, on any version of the CDK from 5 on.

The CDK's own runner takes a manifest's path only from version 6.51, and version 5 has none.
The manifest and its components lie beside this file.
"""

import inspect
import sys
import types
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]
from airbyte_cdk.entrypoint import AirbyteEntrypoint, launch
from airbyte_cdk.exception_handler import init_uncaught_exception_handler
from airbyte_cdk.logger import init_logger
from airbyte_cdk.sources.declarative.yaml_declarative_source import YamlDeclarativeSource

HERE = Path(__file__).parent


class Source(YamlDeclarativeSource):  # type: ignore[misc]
    def _read_and_parse_yaml_file(self, path_to_yaml_file: str) -> Any:
        return yaml.safe_load(Path(path_to_yaml_file).read_bytes())


def offer_components() -> None:
    """Under both names by which manifests import them."""
    places = [str(HERE), str(HERE / "components.zip")]
    package = types.ModuleType("source_declarative_manifest")
    package.__path__ = places
    sys.modules[package.__name__] = package
    sys.path += places


def main(arguments: list[str]) -> None:
    init_uncaught_exception_handler(init_logger("airbyte"))
    offer_components()
    config = AirbyteEntrypoint.extract_config(arguments)
    catalog = AirbyteEntrypoint.extract_catalog(arguments)
    state = AirbyteEntrypoint.extract_state(arguments)
    known = {
        "path_to_yaml": str(HERE / "manifest.yaml"),
        "config": config and Source.read_config(config),
        "config_path": config,
        "catalog": catalog and Source.read_catalog(catalog),
        "state": Source.read_state(state) if state else [],
    }
    wanted = inspect.signature(Source).parameters
    launch(Source(**{name: value for name, value in known.items() if name in wanted}), arguments)


main(sys.argv[1:])
