a row has raw and typed forms, and a hash of its values:
  - streams: {customers: {fields: {id: integer, name: string}}}
    load: '{"name":"Ann","id":1}'
    result: {inserted: 1, changed_values: 0}
    tables: [customers, _airbyte_raw_customers]
    expect:
      # The MD5 of "1-Ann".
      SELECT id, name, _airbyte_customers_hash_id, _airbyte_meta, _airbyte_emitted_at FROM customers:
        1|Ann|2e7dbba7e82fbad40ce2c3c2a857921b|NULL|2023-11-14T22:13:20+00:00
      SELECT _airbyte_data FROM _airbyte_raw_customers JOIN customers USING (_airbyte_ab_id):
        '{"id":1,"name":"Ann"}'

hashes escape, and ignore spelling and trailing nulls:
  - streams: {t: {fields: {a: string, n: number, at: timestamp_tz, j: any}}}
    load: |
      {"a":"x-y\\","n":-1.50e1}
      {"n":0.10,"j":"s"}
      {"a":"z","at":"2024-01-01T01:00:00.500+01:00","j":{"b":1.0,"a":[ true ]}}
      {}
    expect:
      # Of x\-y\\-\-15, of \N-0.1-\N-s, of z-\N-2024\-01\-01T00:00:00.5+00:00-{"a":[true],"b":1}, of \N.
      SELECT _airbyte_t_hash_id FROM t ORDER BY _airbyte_ab_id: |
        79d6e95625ee5bdf58318a09bd2af12c
        efc7c265ec34c5a9ef9c28dfb86655d7
        e3f3ab67fa1016aa5f5a8653cb4c4dab
        44d0dc437936b13f7cea2f77053806bd

values are cast when nothing is lost:
  - streams:
      t: {fields: {i: integer, b: boolean, d: date, ts: timestamp, tz: timestamp_tz, tm: time, s: string}}
    load: |
      {"i":4E+2,"b":"TRUE","d":"2024-02-29","ts":"2024-01-02 03:04:05.678","tz":"2024-01-01T02:00:00+07:00","tm":"01:02:03","s":1.50}
      {"i":12.0,"b":0,"d":"2024-03-01T00:00:00Z","ts":"2024-01-02","tz":"2024-01-01T02:00:00","s":true}
      {"i":"42","b":"","d":"","ts":"","tz":"","tm":"","s":""}
    result: {changed_values: 0}
    expect:
      SELECT i, b, d, ts, tz, tm, s FROM t ORDER BY _airbyte_ab_id: |
        400|1|2024-02-29|2024-01-02T03:04:05.678|2023-12-31T19:00:00+00:00|01:02:03|1.50
        12|0|2024-03-01|2024-01-02T00:00:00|2024-01-01T02:00:00+00:00|NULL|true
        42|NULL|NULL|NULL|NULL|NULL|

a value that does not fit becomes NULL with a note:
  - streams: {t: {fields: {id: integer, v: integer, d: date, ts: timestamp}}}
    load: |
      {"id":1,"v":1.5}
      {"id":2,"v":"00501"}
      {"id":3,"v":9223372036854775808}
      {"id":4,"d":"2023-02-29"}
      {"id":5,"ts":"2024-01-01T00:00:00+02:00"}
      {"id":6,"v":{"a":1}}
    result: {inserted: 6, changed_values: 6}
    expect:
      SELECT count(v) + count(d) + count(ts) FROM t: 0
      SELECT _airbyte_meta FROM t WHERE id = 1:
        '{"changes":[{"change":"NULLED","field":"v","reason":"DESTINATION_TYPECAST_ERROR","value":"1.5"}]}'
      SELECT _airbyte_meta -> 'changes' -> 0 ->> 'value' FROM t WHERE id > 1 ORDER BY id: |
        00501
        9223372036854775808
        2023-02-29
        2024-01-01T00:00:00+02:00
        {"a":1}

characters that a database cannot hold are replaced with a note:
  - streams: {t: {fields: {id: integer, s: string, j: any}, mode: append}}
    load: |
      {"id":1,"s":"a\u0000b"}
      {"id":2,"s":"\ud83d"}
      {"id":3,"s":"\\u0000 \ud83d\ude00\t"}
      {"id":4,"j":{"k\u0000":"\udc00"}}
      STATE {"cursor":"a\u0000b"}
    result: {changed_values: 3}
    state: [{cursor: "a\0b"}]
    expect:
      SELECT coalesce(s, '-'), _airbyte_meta -> 'changes' -> 0 ->> 'value' FROM t WHERE id < 4 ORDER BY id:
        "a\uFFFDb|a\\u0000b\n\uFFFD|\\ud83d\n\\u0000 \U0001F600\t|NULL"
      SELECT j FROM t WHERE id = 4: "{\"k\uFFFD\":\"\uFFFD\"}"
      SELECT _airbyte_data ->> 's' FROM _airbyte_raw_t ORDER BY _airbyte_ab_id LIMIT 1: "a\uFFFDb"

numbers keep every digit, or say that they did not:
  - streams: {t: {fields: {i: integer, n: number}}}
    load: |
      {"i":9007199254740993,"n":1234567890.0123456789}
      {"i":-9223372036854775808,"n":9007199254740993}
      {"n":0.30000000000000004}
      {"n":-12345.678e-7}
      {"n":1E+22}
    expect:
      SELECT i, n, _airbyte_meta -> 'changes' -> 0 ->> 'value' FROM t ORDER BY _airbyte_ab_id:
        postgres mysql: |
          9007199254740993|1234567890.0123456789|NULL
          -9223372036854775808|9007199254740993|NULL
          NULL|0.30000000000000004|NULL
          NULL|-0.0012345678|NULL
          NULL|10000000000000000000000|NULL
        duckdb: |
          9007199254740993|1234567890.0123456789|NULL
          -9223372036854775808|9007199254740993|NULL
          NULL|0.30000000000000004|NULL
          NULL|-0.0012345678|NULL
          NULL|NULL|1E+22
        sqlite: |
          9007199254740993|1234567890.0123458|1234567890.0123456789
          -9223372036854775808|9007199254740993|NULL
          NULL|0.30000000000000004|NULL
          NULL|-0.0012345678|NULL
          NULL|10000000000000000000000|NULL

NaN and infinities do not harm their neighbours:
  - streams: {t: {fields: {id: integer, n: float}}}
    load: |
      {"id":1,"n":NaN}
      {"id":2,"n":Infinity}
      {"id":3,"n":"-Infinity"}
      {"id":4,"n":2}
    expect:
      SELECT n, _airbyte_meta -> 'changes' -> 0 ->> 'change' FROM t WHERE id IN (1, 4) ORDER BY id:
        postgres duckdb: "NaN|NULL\n2|NULL"
        sqlite mysql: "NULL|NULLED\n2|NULL"
      SELECT id FROM t WHERE id > 1 AND (n > 1e300 OR n < -1e300) ORDER BY n:
        postgres sqlite duckdb: "3\n2"
        mysql: ""
  - streams: {exact: {fields: {id: integer, n: number}}}
    load: |
      {"id":1,"n":NaN}
      {"id":2,"n":Infinity}
    expect:
      SELECT n, _airbyte_meta -> 'changes' -> 0 ->> 'value' FROM exact WHERE id = 1:
        postgres: NaN|NULL
        sqlite mysql duckdb: NULL|NaN
      # PostgreSQL's numeric has infinity only from version 14.
      SELECT count(n) + count(_airbyte_meta) FROM exact WHERE id = 2: 1

nanoseconds are kept, or cut with a note:
  - streams: {t: {fields: {at: timestamp_tz}}}
    load: '{"at":"2024-01-01T00:00:00.123456789Z"}'
    expect:
      SELECT at, _airbyte_meta -> 'changes' -> 0 ->> 'change' FROM t:
        postgres mysql duckdb: 2024-01-01T00:00:00.123456+00:00|TRUNCATED
        sqlite: 2024-01-01T00:00:00.123456789+00:00|NULL

undeclared fields stay in the raw table, or else in a note:
  - streams:
      kept: {fields: {id: integer}}
      noted: {fields: {id: integer}, tables: typed}
      bare: {fields: {id: integer}, tables: raw}
    load: |
      kept {"id":1,"extra":"x"}
      noted {"id":1,"extra":"x"}
      bare {"id":1,"extra":"x"}
    tables: [kept, _airbyte_raw_kept, noted, _airbyte_raw_bare]
    expect:
      SELECT _airbyte_meta, _airbyte_data ->> 'extra' FROM kept, _airbyte_raw_kept: NULL|x
      SELECT _airbyte_meta FROM noted:
        '{"changes":[{"change":"DROPPED","field":"extra","reason":"UNDECLARED_FIELD","value":"x"}]}'
      SELECT _airbyte_data FROM _airbyte_raw_bare: '{"extra":"x","id":1}'

a native type is only ever a type:
  - requires: native_types
    streams: {bits: {fields: {a: 'string as "bit"'}}}
    load: '{"a":"101"}'
    expect: {SELECT a FROM bits: 101}
  - requires: native_types
    streams: {t: {fields: {a: "integer as integer); DROP TABLE x; --"}}}
    refused: is not the name of a built-in type
  - requires: native_types
    streams: {t: {fields: {a: "integer as integer primary key"}}}
    refused: is not the name of a built-in type

logical types get columns of their own kind, and change no hash:
  - streams:
      t: {fields: {price: decimal10.2, data: bytes, id: uuid, code: varchar3, n: smallint, f: float}}
      plain: {fields: {price: number, data: string, id: string, code: string, n: integer, f: number}}
    load: |
      t {"price":-1.5,"data":"AP9cCgkn","id":"123e4567-e89b-12d3-a456-426614174000","code":"é😀 ","n":7,"f":0.1}
      plain {"price":-1.5,"data":"AP9cCgkn","id":"123e4567-e89b-12d3-a456-426614174000","code":"é😀 ","n":7,"f":0.1}
    types:
      t:
        postgres: ["numeric(10,2)", bytea, uuid, character varying(3), smallint, double precision]
        mysql: ["decimal(10,2)", longblob, char(36), varchar(3), smallint, double]
        duckdb: ["DECIMAL(10,2)", BLOB, UUID, VARCHAR, SMALLINT, DOUBLE]
        sqlite: [NUMERIC, BLOB, TEXT, TEXT, INTEGER, NUMERIC]
    expect:
      SELECT price, data, id, code, n, f FROM t: -1.5|00ff5c0a0927|123e4567-e89b-12d3-a456-426614174000|é😀 |7|0.1
      SELECT count(*) FROM t JOIN plain ON _airbyte_t_hash_id = _airbyte_plain_hash_id: 1

keys compare by their bytes:
  - streams: {t: {fields: {k: string, at: string}, mode: history, key: [k], cursor: at}}
    load: |
      {"k":"a","at":"b"}
      {"k":"a","at":"B"}
      {"k":"A","at":"b "}
      {"k":"A","at":"b"}
      {"k":"a ","at":"é"}
      {"k":"á","at":"😀"}
    expect:
      SELECT count(DISTINCT k), count(*) FROM t: 4|4
      SELECT at || '.' FROM t WHERE k = 'a' OR k = 'A' ORDER BY _airbyte_ab_id: "b.\nb ."

the ends of the calendar are kept, or noted:
  - streams: {t: {fields: {d: date, ts: timestamp, tm: time}}}
    load: |
      {"d":"0001-01-01","ts":"9999-12-31T23:59:59.999999","tm":"24:00:00"}
      {"d":"infinity"}
      {"ts":"0044-03-15T12:00:00 BC"}
    expect:
      SELECT d, ts, substr(CAST(tm AS text), 1, 8) FROM t WHERE tm IS NOT NULL:
        0001-01-01|9999-12-31T23:59:59.999999|24:00:00
      SELECT count(d) + count(ts), count(_airbyte_meta) FROM t WHERE tm IS NULL:
        postgres sqlite duckdb: 2|0
        mysql: 0|2

a value beyond its logical type is noted:
  - streams: {t: {fields: {price: decimal4.2, n: smallint, data: bytes, tm: time}}}
    load: '{"price":1.239,"n":70000,"data":"AP8=","tm":"01:02:03"}'
    expect:
      SELECT price, n, data, _airbyte_meta -> 'changes' -> 1 ->> 'value' FROM t:
        postgres mysql duckdb: 1.23|NULL|00ff|70000
        sqlite: 1.239|70000|00ff|NULL
