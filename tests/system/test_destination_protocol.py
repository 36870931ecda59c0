"""What a database destination promises to any orchestrator: completion, state, locks, limits."""

import json
import os
from pathlib import Path

import pytest

from harness.loading import Loader, complete, configured, extensions, record, state
from harness.programs import wait_until

FIELDS = {"id": "integer"}


@pytest.fixture
def loader(work, warehouse):
    return Loader(work, warehouse)


def rows(stream, *ids):
    return [record(stream, {"id": number}) for number in ids]


def appended(*names, **options):
    return [configured(name, FIELDS, "append", **options) for name in names]


def finish(process, *lines):
    output, _ = process.communicate("".join(line + "\n" for line in lines).encode())
    return process.returncode, output.decode()


def global_state(shared, **streams):
    entries = [{"stream_descriptor": {"name": k}, "stream_state": v} for k, v in streams.items()]
    body = {"type": "GLOBAL", "global": {"shared_state": shared, "stream_states": entries}}
    return json.dumps({"type": "STATE", "state": body})


def test_nothing_is_written_without_complete(loader, warehouse):
    streams = [configured("a", FIELDS), configured("b", FIELDS)]
    loader.write(streams, rows("a", 1))
    lines = [*rows("a", *range(9000)), state("a", 1), complete("a")]
    result = loader.write(streams, lines, on_eof=False, error="before stream 'b' was COMPLETE")
    assert not result.messages("STATE")
    assert warehouse.column("SELECT id FROM a") == [1]
    assert not warehouse.staging_tables()


def test_states_are_echoed_whole_and_in_order_after_the_commit(loader):
    first = json.loads(state("a", {"big": 2**70}))
    first["state"]["id"] = 7
    first["unknown"] = True
    result = loader.write(appended("a"), [*rows("a", 1, 2), json.dumps(first), state("a", 2)])
    echoes = result.messages("STATE")
    assert echoes[0]["state"].pop("destinationStats") == {"recordCount": 2}
    assert echoes[0] == first
    assert echoes[1]["state"]["stream"]["stream_state"] == 2


def test_a_state_can_ask_for_a_commit(loader, warehouse):
    streams = [*appended("a", "b"), configured("full", FIELDS)]
    lines = [*rows("a", 1), *rows("b", 1), *rows("full", 1), state("b", 1)]
    lines += [state("a", 1, commit=True), *rows("a", 2), state("a", 2, commit=True)]
    lines += [state("full", 1, commit=True), *rows("a", 3), state("a", 3)]
    loader.write(streams, lines, on_eof=False, error="COMPLETE", run_id="r")
    assert warehouse.column("SELECT id FROM a ORDER BY 1") == [1, 2]
    assert not {"b", "full"} & set(warehouse.tables())
    inspection = loader.inspect(streams)
    assert [entry["stream"]["stream_state"] for entry in inspection["state"]] == [2]
    assert inspection["streams"][0]["run_id"] == "r/2"


def test_streams_fail_alone_on_request(loader, warehouse):
    streams = [configured("bad", FIELDS, "upsert", ["id"]), *appended("good", "unfinished")]
    lines = [*rows("bad", 1, "x", 2), *rows("good", 1), *rows("unfinished", 1)]
    lines += [state(name, 1) for name in ("bad", "good", "unfinished")]
    lines += [complete("bad"), complete("good")]
    result = loader.write(streams, lines, on_eof=False, continue_on_error=True)
    failed, loaded = extensions(result, "result")
    assert "the key 'id'" in failed["error"]["message"]
    assert (loaded["name"], loaded["inserted"]) == ("good", 1)
    assert len(result.messages("STATE")) == len(loader.inspect(streams)["state"]) == 1
    assert not {"bad", "unfinished"} & set(warehouse.tables())


def test_a_stream_that_fails_in_the_final_transaction_is_undone_alone(loader, warehouse):
    streams = [configured("a", FIELDS), configured("b", FIELDS)]
    loader.write(streams, rows("a", 1))
    warehouse.execute("CREATE UNIQUE INDEX mine ON a (id)")
    lines = [*rows("a", 2, 2), *rows("b", 3)]
    loader.write(streams, lines, error="stream 'a': ")
    assert warehouse.count("b") == 0
    loader.write(streams, lines, continue_on_error=True)
    assert warehouse.rows("SELECT a.id, b.id FROM a, b") == [(1, 3)]


def test_streams_that_share_state_commit_together(loader, warehouse):
    lines = [*rows("a", 1), global_state(1, a=1), complete("a")]
    loader.write(
        appended("a", "b"), lines, on_eof=False, continue_on_error=True, error="share one state"
    )
    assert "a" not in warehouse.tables()


def test_global_state_goes_with_its_last_stream(loader):
    streams = appended("a", "b")
    loader.write(streams, [global_state({"lsn": 5}, a=1, b=2)])
    loader.write(streams[:1], [], action="reset")
    [saved] = loader.inspect([])["state"]
    assert saved["global"]["shared_state"] == {"lsn": 5}
    assert [entry["stream_state"] for entry in saved["global"]["stream_states"]] == [2]
    loader.write(streams, [], action="reset")
    assert loader.inspect([])["state"] == []


def test_a_stream_that_sat_out_under_global_state_must_be_reset(loader):
    streams = appended("a", "b")
    loader.write(streams, [global_state(1, a="done", b="done")])
    loader.write(streams[:1], [global_state(2, a="done")])
    loader.inspect(streams, error="stream 'b' has missed changes")
    loader.write(streams[1:], [], action="reset")
    [saved] = loader.inspect(streams)["state"]
    assert (saved["global"]["shared_state"], len(saved["global"]["stream_states"])) == (2, 1)


def test_what_the_stored_rows_will_lack_is_pointed_out(loader):
    fields = {"id": "integer", "ssn": "string", "tags": [FIELDS]}
    loader.write([configured("a", fields, nesting=0)], rows("a", 1))
    result = loader.write([configured("a", fields, "full_append", hashed=[["ssn"]])], [])
    first, second = (message["log"]["message"] for message in result.messages("LOG"))
    assert "'ssn' is now hashed, but the rows already loaded stay" in first
    assert "a_tags' gets rows only for records that arrive" in second


def test_legacy_state_cannot_be_divided(loader, warehouse):
    streams = appended("a", "b")
    loader.write(streams, ['{"type":"STATE","state":{"data":{"a":1,"b":2}}}'])
    assert loader.inspect(streams)["state"] == [{"type": "LEGACY", "data": {"a": 1, "b": 2}}]
    loader.write(streams[:1], [], action="reset", error="one state for all its streams")
    warehouse.execute("DROP TABLE a")
    loader.inspect(streams, error="stream 'a' must be read from the beginning")
    warehouse.execute("DROP TABLE b")
    assert loader.inspect(streams)["state"] == []


def test_state_of_streams_outside_the_catalog_is_kept(loader):
    loader.write(appended("a"), [state("__shared__", 1)])
    [saved] = loader.inspect(appended("a"))["state"]
    assert saved["stream"]["stream_descriptor"] == {"name": "__shared__"}


def test_generations_truncate_an_append_once(loader, warehouse):
    [stream] = appended("a")
    loader.write([stream], rows("a", 1))
    loader.write([{**stream, "generation_id": 2, "minimum_generation_id": 2}], rows("a", 2))
    loader.write([{**stream, "generation_id": 2, "minimum_generation_id": 0}], rows("a", 3))
    assert warehouse.column("SELECT id FROM a ORDER BY 1") == [2, 3]


def test_ids_rise_even_if_this_machines_clock_is_behind(loader, warehouse):
    loader.write(appended("a"), rows("a", 1))
    future = "0fffffff-ffff-7fff-8fff-0fffffffffff"
    warehouse.execute(f"UPDATE _airbyte_state SET last_ab_id = '{future}'")
    loader.write(appended("a"), rows("a", *range(2, 600)))
    ids = warehouse.column("SELECT CAST(_airbyte_ab_id AS text) FROM a WHERE id > 1 ORDER BY id")
    assert ids == sorted(set(ids))
    assert ids[0] > future


@pytest.mark.requires("concurrency")
def test_a_stream_has_one_writer_and_others_run_beside_it(loader, warehouse):
    holder = loader.start(appended("a"))
    holder.stdin.write("".join(line + "\n" for line in rows("a", *range(9000))).encode())
    holder.stdin.flush()
    wait_until(lambda: warehouse.kind == "sqlite" or warehouse.staging_tables())

    named = "a run from " if warehouse.kind == "mysql" else f"process {holder.pid}"
    loader.write(appended("b", "a"), [], error=named)
    loader.write(appended("a"), [], action="reset", error="is held by")
    loader.write(appended("b"), rows("b", 1))
    assert finish(holder, complete("a"))[0] == 0
    assert (warehouse.count("a"), warehouse.count("b")) == (9000, 1)


def test_a_version_that_moved_is_refused_at_the_start(loader):
    loader.write(appended("a", state_version=0), rows("a", 1))
    loader.write(appended("a", state_version=0), [], error="while this one was starting")


def test_a_run_that_lost_its_lock_is_fenced_out(work, postgres):
    loader = Loader(work, postgres)
    stale = loader.start(appended("a"))
    postgres.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' GROUP BY pid"
    )
    loader.write(appended("a"), rows("a", 1))
    code, output = finish(stale, *rows("a", 1), complete("a"))
    assert code == 1 and "another run changed the state" in output
    assert postgres.count("a") == 1


@pytest.mark.parametrize("mode", ["replace", "history"])
def test_staging_that_lost_rows_is_not_finalized(work, postgres, mode):
    loader = Loader(work, postgres)
    streams = [configured("a", FIELDS, mode, ["id"], tables="typed")]
    loader.write(streams, rows("a", 1))
    process = loader.start(streams)
    process.stdin.write("".join(line + "\n" for line in rows("a", *range(3000))).encode())
    process.stdin.flush()
    wait_until(lambda: any(map(postgres.count, postgres.staging_tables())))
    postgres.execute(f"DELETE FROM {postgres.staging_tables()[0]}")
    code, output = finish(process, complete("a"))
    assert code == 1 and "of the 3000 rows sent" in output
    assert postgres.count("a") == 1


def test_new_tables_are_counted_if_the_server_may_have_restarted(work, postgres):
    process = Loader(work, postgres).start([configured("a", FIELDS, tables="typed")])
    process.stdin.write("".join(line + "\n" for line in rows("a", *range(3000))).encode())
    process.stdin.flush()
    wait_until(lambda: any(map(postgres.count, postgres.staging_tables())))
    # All that a crash behind a pooler shows: rows are gone, and so are the run's locks.
    postgres.execute(f"""
        DELETE FROM {postgres.staging_tables()[0]};
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name LIKE 'culvert process%' AND datname = current_database()""")
    wait_until(lambda: not postgres.rows("SELECT FROM pg_locks WHERE locktype = 'advisory'"))
    code, output = finish(process, complete("a"))
    assert code == 1 and "of the 3000 rows sent" in output
    assert "a" not in postgres.tables()


@pytest.mark.parametrize("mode", ["upsert", "history"])
def test_tables_adopted_into_a_publication_can_be_changed_in_the_same_run(work, postgres, mode):
    postgres.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    versions = [record("a", {"id": 1, "at": at}) for at in (1, 2)]
    stream = configured("a", {"id": "integer", "at": "integer"}, mode, ["id"], "at")
    Loader(work, postgres).write([stream], [versions[0], state("a", {}, commit=True), versions[1]])
    assert postgres.column("SELECT at FROM a") == [2]


def test_the_next_run_removes_a_dead_runs_staging(loader, warehouse):
    dead = loader.start(appended("a"))
    # More than the pipe and the queue can hold, so some rows have been staged.
    dead.stdin.write("".join(line + "\n" for line in rows("a", *range(100_000))).encode())
    dead.kill()
    dead.communicate()
    assert warehouse.kind == "sqlite" or warehouse.staging_tables()
    warehouse.execute("CREATE TABLE _airbyte_tmp_abc_theirs (id integer)")
    loader.write(appended("a"), [])
    assert warehouse.staging_tables() == ["_airbyte_tmp_abc_theirs"]


def test_limits_are_named_before_anything_is_read(loader):
    wide = configured("wide", {f"f{i}": "integer" for i in range(2001)})
    loader.inspect([wide], error="Choose fewer with `columns:` or `exclude:`, which take globs")
    bushy = configured("bushy", {f"f{i}": FIELDS for i in range(1000)})
    loader.inspect(
        [bushy], error="stream 'bushy': its nested fields need more than the limit of 1000"
    )
    many = appended(*(f"s{i}" for i in range(5001)))
    loader.inspect(many, error="the limit of 10000 tables")


def test_a_row_too_wide_for_a_page_names_the_settings(work, postgres):
    fields = {f"f{i}": "integer" for i in range(1200)}
    lines = [record("wide", dict.fromkeys(fields, 1))]
    Loader(work, postgres).write([configured("wide", fields)], lines, error="`tables: raw`")


def test_too_deep_a_record_names_its_stream_and_the_limit(loader):
    deep = record("a", '{"id":' + "[" * 100_000 + "]" * 100_000 + "}")
    assert "512" in loader.write(appended("a"), [deep], error="of stream 'a'").stdout


@pytest.mark.requires("indexes")
@pytest.mark.parametrize("mode", ["upsert", "history"])
def test_a_small_change_scans_no_whole_table(loader, warehouse, mode):
    fields = {"id": "integer", "at": "integer", "tags": [{"t": "integer"}]}
    streams = [configured("t", fields, mode, ["id"], "at")]
    changes = [[record("t", {"id": i, "at": at, "tags": [{"t": i}]}) for i in ids]
               for at, ids in enumerate([range(20_000), [7, 20_001]])]  # fmt: skip
    loader.write(streams, changes[0])

    if warehouse.kind == "postgres":
        scanned = """SELECT sum(seq_tup_read), sum(n_tup_ins) FROM pg_stat_user_tables
                     WHERE relname IN ('t', 't_scd', 't_tags', '_airbyte_raw_t')"""
        alone = "SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database()"
        wait_until(lambda: warehouse.value(alone))
        [before] = warehouse.rows(scanned)
        loader.write(streams, changes[1])
        wait_until(lambda: warehouse.rows(scanned)[0][1] > before[1] and warehouse.value(alone))
        # One row shows that the tables are not empty.
        assert warehouse.rows(scanned)[0][0] <= before[0] + 1
    elif warehouse.kind == "mysql":
        reads = "SHOW GLOBAL STATUS LIKE 'Handler_read%'"
        before = sum(int(count) for _, count in warehouse.rows(reads))
        loader.write(streams, changes[1])
        assert sum(int(count) for _, count in warehouse.rows(reads)) - before < 10_000
    else:
        process = loader.start(streams)
        before = bytes_read(process)
        process.stdin.write("\n".join([*changes[1], complete("t")]).encode())
        process.stdin.close()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        # The smallest of the tables and indexes has about 800 kB.
        assert bytes_read(process) - before < 400_000
        assert process.wait() == 0
    assert warehouse.value("SELECT at FROM t WHERE id = 7") == 1


def bytes_read(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
