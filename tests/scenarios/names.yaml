colliding names get their own columns, for good:
  - streams:
      t: {fields: {a-b: integer, a b: integer, Id: integer, id: integer}, mode: append}
    load: '{"a-b":1,"a b":2,"Id":3,"id":4}'
    columns: {t: [a-b, a b, id_490aa6, id]}
  - change: {fields: {id: integer, ID: integer, Id: integer, a b: integer, a-b: integer}}
    load: '{"ID":5,"Id":3,"id":4}'
    columns: {t: [a-b, a b, id_490aa6, id, id_b718ad]}
    expect:
      SELECT "a-b", "a b", id_490aa6, id, id_b718ad FROM t ORDER BY _airbyte_ab_id: |
        1|2|3|4|NULL
        NULL|NULL|3|4|5

reserved words and quotes are ordinary names:
  - streams:
      Order Items!: {fields: {order: integer, it's: integer, a"b: integer, "$1 {x} %s": integer, é: integer}}
    load: '{"order":1,"it''s":2,"a\"b":3,"$1 {x} %s":4,"é":5}'
    expect:
      SELECT "order", "it's", "a""b", "$1 {x} %s", "é" FROM order_items_: 1|2|3|4|5

names that a database forbids or confuses get others:
  - streams: {t: {fields: {"a ": integer, "😀": integer, é: integer, É: integer, "b`c": integer}}}
    load: '{"a ":1,"😀":2,"é":3,"É":4,"b`c":5}'
    columns:
      t:
        postgres sqlite duckdb: ["a ", "😀", é, É, "b`c"]
        mysql: [a_, _, é, É_66983b, "b`c"]

a field cannot take one of our columns or the database's:
  - streams:
      t: {fields: {_airbyte_ab_id: string, _airbyte_t_hash_id: string, xmin: integer, "": integer}}
    load: '{"_airbyte_ab_id":"theirs","_airbyte_t_hash_id":"too","xmin":1,"":2}'
    columns:
      t: {postgres: [xmin_451a03, _d41d8c], sqlite mysql duckdb: [xmin, _d41d8c]}
    expect:
      SELECT _airbyte_ab_id_6d243c, length(_airbyte_t_hash_id) FROM t: theirs|32

long columns stay apart:
  - streams:
      t:
        mode: append
        fields:
          ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc1: integer
          ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc2: integer
    load: &long '{"ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc1":1,"ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc2":2}'
    columns: &columns
      t:
        postgres mysql:
          - cccccccccccccccccccccccccccccccccccccccccccccccccccccccc_4aff2b
          - cccccccccccccccccccccccccccccccccccccccccccccccccccccccc_b6f8ac
        sqlite duckdb:
          - ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc1
          - ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc2
  - {load: *long, columns: *columns}

long streams have their own raw, history and staging tables:
  - streams:
      xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx1: &keyed {fields: {id: integer}, mode: history, key: [id]}
      xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx2: *keyed
    load: |
      xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx1 {"id":1}
      xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx2 {"id":2}
    expect:
      SELECT id FROM xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx1: 1
      SELECT id FROM xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx2: 2
      SELECT count(DISTINCT table_name) FROM _airbyte_layout: 6

a stream keeps its name, and a child gives way:
  - streams:
      cars: {fields: {specs: {hp: integer}}, tables: typed}
      cars_specs: {fields: {id: integer}, tables: typed}
      sqlite_stat: {fields: {id: integer}, tables: typed}
    load: |
      cars {"specs":{"hp":1}}
      cars_specs {"id":2}
    tables:
      postgres mysql duckdb: [cars, cars_specs, &child cars_specs_7b4cd9, sqlite_stat]
      sqlite: [cars, cars_specs, *child, _sqlite_stat]
    expect: {SELECT id FROM cars_specs: 2}

two streams cannot share a table:
  - streams: {Users: {fields: {id: integer}}, users: {fields: {id: integer}}}
    refused: "with stream 'Users'. Give one of them another `table:`"
  - streams: {Users: {fields: {id: integer}, table: people}, users: {fields: {id: integer}}}
    load: 'Users {"id":1}'
    expect: {SELECT id FROM people: 1}

a namespace is a schema:
  - requires: schemas
    streams: {t: {fields: {id: integer}, namespace: Sales}}
    load: '{"id":1}'
    expect:
      SELECT id FROM sales.t: 1
      SELECT target FROM _airbyte_state: sales.t

other people's tables are refused:
  - sql: CREATE TABLE mine (id integer); INSERT INTO mine VALUES (7)
    streams: {mine: {fields: {id: integer}}}
    refused: Culvert did not create it
    expect: {SELECT id FROM mine: 7}
  - {streams: {t: {fields: {id: integer}}}, load: '{"id":1}'}
  - connection: intruder
    refused: belongs to stream 't' of connection 'test'
  - streams: {T: {fields: {id: integer}}}
    refused: belongs to stream 't' of connection 'test'
  - streams: {_airbyte_state: {fields: {id: integer}}}
    refused: is Culvert's own
  - sql: DROP TABLE t; DROP TABLE _airbyte_raw_t
    streams: {t: {fields: {id: integer}}}
    connection: heir
    load: '{"id":2}'
    expect: {SELECT id FROM t: 2}

another tool's state table is left alone:
  - sql: CREATE TABLE _airbyte_state (source_name text)
    streams: {t: {fields: {id: integer}}}
    refused: belongs to another tool

a later format is not guessed at:
  - {streams: {t: {fields: {id: integer}}}, load: '{"id":1}'}
  - sql: UPDATE _airbyte_layout SET format_version = 4
    refused: this release reads up to format 3. Upgrade Culvert
