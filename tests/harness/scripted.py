"""Third-party connectors whose behaviour a test writes in a few lines of Python."""

import json
import sys
import textwrap
from pathlib import Path


def stream(name="users", fields=None, **settings):
    """A discovered stream. Fields are given as type names or as schemas."""
    fields = fields or {"id": "integer", "name": "string"}
    properties = {k: {"type": v} if isinstance(v, str) else v for k, v in fields.items()}
    return {
        "name": name,
        "json_schema": {"type": "object", "properties": properties},
        "supported_sync_modes": ["full_refresh", "incremental"],
        **settings,
    }


class Scripted:
    """A connector with one piece of code for each verb; see script_kit.py."""

    def __init__(self, work, name, verbs):
        self.work = work
        self.name = name
        self.verbs = {}
        self.does(**verbs)

    def does(self, **verbs):
        self.verbs.update({verb: textwrap.dedent(code) for verb, code in verbs.items()})
        script = (
            f"#!{sys.executable} -SB\n"
            f"import sys\nsys.path.insert(0, {str(Path(__file__).parent)!r})\n"
            f"from script_kit import *\nexec({self.verbs!r}[VERB])\n"
        )
        self.work.write(f"{self.name}.py", script).chmod(0o755)

    def end(self, **settings):
        return {"command": f"./{self.name}.py", **settings}

    def notes(self, kind):
        """What the script noted. Each call is noted under its verb."""
        path = self.work.folder / f"{self.name}.{kind}"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def forget_notes(self):
        for verb in self.verbs:
            (self.work.folder / f"{self.name}.{verb}").unlink(missing_ok=True)

    def received(self, kind):
        key = kind.lower()
        return [message[key] for message in self.notes("input") if message["type"] == kind]

    def rows(self):
        return [record["data"] for record in self.received("RECORD")]


def common_verbs(settings, **spec):
    spec["connectionSpecification"] = {"type": "object", **(settings or {})}
    return {
        "spec": f"send('SPEC', 'spec', {spec!r})",
        "check": "send('CONNECTION_STATUS', 'connectionStatus', {'status': 'SUCCEEDED'})",
    }


def scripted_source(work, read="records(2)", streams=None, settings=None, **verbs):
    discover = f"send('CATALOG', 'catalog', {{'streams': {streams or [stream()]!r}}})"
    verbs = {**common_verbs(settings), "discover": discover, "read": read, **verbs}
    return Scripted(work, "source", verbs)


def scripted_destination(work, write="consume()", modes=None, settings=None, **verbs):
    modes = modes or ["overwrite", "append", "append_dedup"]
    common = common_verbs(settings, supported_destination_sync_modes=modes)
    return Scripted(work, "destination", {**common, "write": write, **verbs})


def live_processes(*connectors):
    """The processes that are left in the groups of all the connectors' calls."""
    verbs = ("spec", "check", "discover", "read", "write")
    groups = {call["group"] for c in connectors for verb in verbs for call in c.notes(verb)}
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, group = path.read_text().rpartition(") ")[2].split()[:3]
        except (OSError, ValueError):
            continue
        if int(group) in groups and state != "Z":
            found.append(path.parent.name)
    return found
