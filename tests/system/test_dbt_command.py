"""What `culvert dbt` writes and refuses. tests/interop/test_dbt.py runs the result."""

import yaml

from harness.scripted import scripted_source, stream


def test_every_table_is_a_source_and_every_raw_table_has_models(work, postgres):
    pets = {
        "type": "array",
        "items": {"type": "object", "properties": {"age": {"type": "integer"}}},
    }
    streams = [stream("users", {"id": "integer", "pets": pets}), stream("notes")]
    work.connection(
        scripted_source(work, streams=streams).end(),
        postgres.end,
        streams={"users": {"write": "dedup_history", "key": ["id"]}, "notes": {"tables": "typed"}},
    )
    work.run("dbt", "--out", "project", error="the tables of 2 streams do not exist yet")
    assert not postgres.tables()
    work.run("sync")
    result = work.run("dbt", "--out", "project", "--json")

    assert result.json["schema"] == "dbt_test"
    models = {path.stem for path in (work.folder / "project/models").glob("*/*.sql")}
    steps = {
        name + step for name in ("users", "users_pets") for step in ("", "_ab1", "_ab2", "_ab3")
    }
    assert models == {*steps, "users_scd"}
    [source] = yaml.safe_load((work.folder / "project/models/sources.yml").read_text())["sources"]
    loaded = set(postgres.tables()) - {"_airbyte_state", "_airbyte_layout"}
    assert {table["name"] for table in source["tables"]} == loaded
    for name in result.json["files"]:
        assert "s3cr3t" not in (work.folder / "project" / name).read_text()


def test_namesakes_in_two_schemas_get_their_own_models(work, postgres):
    streams = [stream(namespace="eu"), stream(namespace="us")]
    work.connection(scripted_source(work, streams=streams).end(), postgres.end)
    files = work.run("dbt", "--out", "project", "--json").json["files"]
    assert {"models/eu_users/eu_users.sql", "models/us_users/us_users.sql"} <= set(files)


def test_an_edit_is_replaced_only_by_force(work, postgres):
    work.connection(scripted_source(work).end(), postgres.end)
    work.run("dbt", "--out", "project")
    model = work.write("project/models/users/users_ab2.sql", "select 1")
    work.run("dbt", "--out", "project", code=2, error="models/users/users_ab2.sql. Pass --force")
    assert model.read_text() == "select 1"
    work.run("dbt", "--out", "project", "--force")
    assert "users_ab1" in model.read_text()


def test_the_folder_must_be_one(work, postgres):
    work.connection(scripted_source(work).end(), postgres.end)
    work.run("dbt", "--out", "culvert.yaml", code=2, error="Not a directory")
    work.run("dbt", code=2, error="--out")


def test_other_destinations_are_refused(work, sqlite):
    work.connection(scripted_source(work).end(), sqlite.end)
    work.run("dbt", "--out", "project", code=2, error="the bundled PostgreSQL destination")
    assert not (work.folder / "project").exists()


def test_soft_deletes_and_existing_tables_get_a_warning_and_no_models(work, postgres):
    postgres.execute("CREATE TABLE own (id bigint)")
    streams = [stream(name, {"id": "integer"}) for name in ("plain", "soft", "own")]
    settings = {
        "plain": None,
        "soft": {"write": "dedup_history", "key": ["id"], "deletes": "soft"},
        "own": {"tables": "existing"},
    }
    work.connection(scripted_source(work, streams=streams).end(), postgres.end, streams=settings)
    result = work.run("dbt", "--out", "project", "--json", error="dbt_incomplete").json

    warnings = {warning["stream"]: warning["message"] for warning in result["warnings"]}
    assert set(warnings) - {None} == {"soft", "own"}
    assert "it gets no models" in warnings["soft"]
    assert "its table is your own" in warnings["own"]
    assert {path.parent.name for path in (work.folder / "project/models").glob("*/*.sql")} == {
        "plain"
    }
