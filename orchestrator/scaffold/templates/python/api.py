"""Requests to the API, with its key and with retries."""

import json
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from protocol import Failure, Json

# CHANGE: the settings.
SETTINGS = {
    "type": "object",
    "required": ["url", "api_key"],
    "properties": {
        "url": {"type": "string", "description": "Where the API is."},
        "api_key": {"type": "string", "description": "Its key.", "airbyte_secret": True},
    },
}
ATTEMPTS = 5


def request(config: Json, path: str, body: object = None) -> Any:
    """A GET, or with a body a POST. Returns the answer's JSON."""
    if not config.get("url", "").startswith("http") or not config.get("api_key"):
        raise Failure("config_error", "set api_key, and url to an http or https address")
    # CHANGE: how the API wants its key.
    headers = {"Authorization": f"Bearer {config['api_key']}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    pause = 0
    for attempt in range(ATTEMPTS):
        time.sleep(pause)
        pause = 2**attempt
        try:
            with urlopen(Request(config["url"] + path, data, headers), timeout=60) as response:
                return json.load(response)
        except HTTPError as error:
            problem = f"the API answered {path} with status {error.code}"
            if error.code in (401, 403):
                raise Failure("config_error", f"{problem}. Check api_key") from None
            if error.code != 429 and error.code < 500:
                raise Failure("system_error", problem) from None
            if error.headers.get("Retry-After", "").isdigit():
                pause = int(error.headers["Retry-After"])
        except (OSError, HTTPException) as error:
            problem = f"cannot reach the API: {error}"
    raise Failure("transient_error", problem)
