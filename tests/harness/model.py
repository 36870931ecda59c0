"""The rules of the keyed modes, applied one record at a time, to check the SQL against."""

from dataclasses import dataclass

RUN_TIME = "run time"
EMITTED = "emitted"


@dataclass
class Version:
    record: dict
    position: tuple
    closed_at: object = None

    @property
    def deletes(self):
        return self.record.get("_ab_cdc_deleted_at") is not None


class Model:
    def __init__(self, mode, position_field, cursor_field):
        self.snapshots = mode == "snapshot_history"
        self.position_field = position_field
        self.cursor_field = cursor_field
        self.keys = {}

    def position(self, record):
        value = record.get(self.position_field)
        return (value is not None, value)

    def load(self, records):
        places = [(record["id"], self.position(record)) for record in records]
        for number, (record, place) in enumerate(zip(records, places, strict=True)):
            self.add(record, is_last_there=place not in places[number + 1 :])
        if self.snapshots:
            for key in self.current().keys() - {record["id"] for record in records}:
                self.keys[key][-1].closed_at = RUN_TIME

    def add(self, record, is_last_there):
        versions = self.keys.setdefault(record["id"], [])
        position = self.position(record)
        there = [version for version in versions if version.position == position]
        if there and there[-1].record == record and not there[-1].closed_at:
            return
        repeats = any(version.record == record for version in there)
        if self.position_field and repeats and not is_last_there:
            return
        versions.append(Version(record, position))
        versions.sort(key=lambda version: version.position)

    def current(self):
        last = {key: versions[-1] for key, versions in self.keys.items()}
        return {key: v.record for key, v in last.items() if not v.deletes and not v.closed_at}

    def start(self, version):
        return version.record.get(self.cursor_field) if self.cursor_field else EMITTED

    def history(self):
        """(record, start, end, active), by key and then in order."""
        for key, versions in sorted(self.keys.items()):
            for version, following in zip(versions, [*versions[1:], None], strict=True):
                end = version.closed_at or (following and self.start(following))
                active = following is None and key in self.current()
                yield version.record, self.start(version), end, active
