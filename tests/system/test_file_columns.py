"""A column keeps its identity, its type and the spelling of its values from run to run."""

import pytest

from harness.files import copy

pytestmark = pytest.mark.changes_schemas

KEYED = ("--read", "incremental", "--key", "id")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,Größe\n1,5\n", "ID,GRÖßE\n2,7.5\n"),
        ('{"id": 1, "Größe": 5}', '{"ID": 2, "GRÖßE": 7.5}'),
    ],
    ids=["csv", "jsonl"],
)
@pytest.mark.parametrize("runs", [1, 2])
def test_a_name_that_changes_in_case(work, warehouse, first, second, runs):
    extension = "jsonl" if first.startswith("{") else "csv"
    old = work.write(f"t/1.{extension}", first)
    if runs == 2:
        copy(work, "t/", warehouse.end, *KEYED)
        old.unlink()
    work.write(f"t/2.{extension}", second)
    assert copy(work, "t/", warehouse.end, *KEYED).warnings == []
    assert list(warehouse.columns("t"))[:3] == ["id", "Größe", "_ab_source_file_url"]
    assert warehouse.rows('SELECT id, "Größe" FROM t ORDER BY id') == [(1, 5), (2, 7.5)]


def test_the_next_file_of_another_name_keeps_the_columns(work, sqlite):
    for name, header in (("jan.csv", "Mail"), ("feb.csv", "MAIL")):
        work.write(name, f"{header}\n{name}\n")
        assert copy(work, name, sqlite.end, "--table=t", "--write=append").warnings == []
    assert sqlite.column("SELECT mail FROM t") == ["jan.csv", "feb.csv"]


@pytest.mark.parametrize(
    ("name", "content"), [("t.csv", "a,A\n1,2\n"), ("t.json", {"a": 1, "A": 2})]
)
def test_two_spellings_in_one_record_stay_apart(work, sqlite, name, content):
    work.write(name, content)
    for _ in range(2):
        assert copy(work, name, sqlite.end).warnings == []
    assert sqlite.rows("SELECT * FROM t")[0][:2] == (1, 2)


def test_a_nested_name_that_changes_in_case_is_warned_of(work, sqlite):
    work.write("t.jsonl", {"o": {"zip": "a"}})
    copy(work, "t.jsonl", sqlite.end)
    work.write("t.jsonl", {"o": {"Zip": "b"}})
    assert copy(work, "t.jsonl", sqlite.end, error="'zip' is now spelt 'Zip'").warnings == [
        "split_column"
    ]
    work.write("u.jsonl", '{"o": {"zip": "a"}}\n{"o": {"Zip": "b"}}')
    assert copy(work, "u.jsonl", sqlite.end, error="'zip' and 'Zip'").warnings == ["split_column"]


@pytest.mark.parametrize("write", ["overwrite", "append", "dedup_history"])
def test_a_type_guessed_from_no_values_is_not_kept(work, warehouse, write):
    options = ("t.csv", warehouse.end, "--write", write, *(["--key=id"] * ("_" in write)))
    work.write("t.csv", "id,tip,day\n1,,\n")
    copy(work, *options)
    work.write("t.csv", "id,tip,day\n1,,\n2,8.5,31.01.2024\n3,11.5,\n")
    assert copy(work, *options).warnings == []
    assert warehouse.value("SELECT max(tip) FROM t") == 11.5
    assert write != "dedup_history" or warehouse.count("t_scd") == 3


def test_nor_is_it_in_a_child_table(work, postgres):
    for values in ([None], [8, 11]):
        work.write("t.jsonl", "".join(f'{{"o": {{"n": {v or "null"}}}}}\n' for v in values))
        assert copy(work, "t.jsonl", postgres.end).warnings == []
    assert postgres.value("SELECT max(n) FROM t_o") == 11


def test_a_view_keeps_an_empty_column_as_it_is(work, postgres):
    work.write("t.csv", "id,tip\n1,\n")
    copy(work, "t.csv", postgres.end)
    postgres.execute("CREATE VIEW tips AS SELECT tip FROM t")
    work.write("t.csv", "id,tip\n1,8.5\n")
    assert copy(work, "t.csv", postgres.end).warnings == ["type_kept"]


@pytest.mark.parametrize(
    ("name", "first", "second", "config"),
    [
        ("t.csv", "n\n9\nn.a.\n", "n\n9\n10\n", {"types": {"n": "integer"}}),
        ("t.csv", "n\n1.5\n", "n\n9\n10\n", {"types": {"n": "integer"}}),
        ("t.json", {"n": "x"}, [{"n": 9}, {"n": 10}], {"types": {"n": "integer"}}),
        ("t.csv", "n\nnone yet\n", 'n\n9\n"1,000,000"\n', {}),
    ],
)
def test_a_type_that_cannot_apply_says_how_it_can(work, warehouse, name, first, second, config):
    work.write(name, first)
    copy(work, name, warehouse.end)
    work.write(name, second)
    result = copy(work, name, warehouse.end, config=config, error="run `culvert reset --stream t`")
    assert result.warnings == ["type_kept"]
    work.run("reset", "--stream=t", "--destination", warehouse.end, "--yes")
    assert copy(work, name, warehouse.end, config=config).warnings == []
    assert warehouse.value("SELECT min(n) FROM t") == 9


@pytest.mark.parametrize(("other", "text"), [("7", "7"), ("true", "true")])
def test_a_text_column_stays_text_beside_another_scalar(work, warehouse, other, text):
    work.write("t/1.jsonl", {"id": 1, "code": "x"})
    copy(work, "t/", warehouse.end, *KEYED)
    work.write("t/2.jsonl", f'{{"id": 2, "code": {other}}}')
    assert copy(work, "t/", warehouse.end, *KEYED).warnings == []
    assert warehouse.column("SELECT code FROM t ORDER BY id") == ["x", text]

    work.write("t/3.jsonl", {"id": 3, "code": [1]})
    result = copy(work, "t/", warehouse.end, *KEYED, error="become JSON strings, in quotes")
    assert result.warnings == ["widened_to_json"]


def test_codes_as_keys_lose_no_row(work, warehouse):
    work.write("t.csv", "id,v\n2.1,a\n2.10,b\n")
    assert copy(work, "t.csv", warehouse.end, *KEYED).warnings == ["file_types"]
    assert warehouse.column("SELECT id FROM t ORDER BY v") == ["2.1", "2.10"]


def test_a_key_whose_twin_came_in_an_earlier_run(work, sqlite):
    work.write("t/1.csv", "id,v\n2.1,a\n")
    assert copy(work, "t/", sqlite.end, *KEYED).warnings == []
    work.write("t/2.csv", "id,v\n2.10,b\n")
    copy(work, "t/", sqlite.end, *KEYED, "--strict", code=1, error="1.10 and 1.1 would be one row")
    assert sqlite.column("SELECT v FROM t") == ["a"]


def test_a_stored_integer_column_stays_a_number(work, warehouse):
    work.write("t.csv", "n\n9\n")
    copy(work, "t.csv", warehouse.end)
    work.write("t.csv", "n\n9\n12.5\n12.50\n")
    assert copy(work, "t.csv", warehouse.end, error="stays a number").warnings == ["file_types"]
    assert warehouse.value("SELECT max(n) FROM t") == 12.5
    copy(work, "t.csv", warehouse.end, "--table=other", error="stays text")
