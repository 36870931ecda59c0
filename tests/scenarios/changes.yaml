tables follow the schema, and keep their rows and indexes:
  - streams:
      t:
        mode: append
        fields: {a: integer, b: integer, c: date, d: boolean, e: string, f: number, gone: string}
    load: '{"a":1,"b":2,"c":"2024-01-02","d":true,"e":"s","f":0.30000000000000004,"gone":"g"}'
  - {requires: widens_indexed, sql: CREATE INDEX mine ON t (a)}
  - change:
      fields: {a: string, b: number, c: timestamp_tz, d: string, e: any, f: string, added: integer}
    load: '{"a":"007","b":2.5,"c":"2024-01-02T03:00:00Z","d":"maybe","e":{"k":1},"f":"x","added":9}'
  - change: {fields: {a: integer, b: integer}}
    load: '{"a":8,"b":3}'
    expect:
      SELECT a, b, c, d, e, gone, added FROM t ORDER BY _airbyte_ab_id: |
        1|2|2024-01-02T00:00:00+00:00|true|"s"|g|NULL
        007|2.5|2024-01-02T03:00:00+00:00|maybe|{"k":1}|NULL|9
        8|3|NULL|NULL|NULL|NULL|NULL
      SELECT b FROM t WHERE a = '1' AND CAST(nullif(f, 'x') AS double precision) > 0.3: 2
  - {requires: widens_indexed, sql: DROP INDEX mine}

an index that blocks a widening is named:
  - {streams: {t: {fields: {id: integer}, mode: append}}, load: '{"id":1}'}
  - {sql: CREATE INDEX mine ON t (id), change: {fields: {id: string}}}
  - {lacks: widens_indexed, refused: but it is used by index mine}

stored values become text, and then JSON, as a load would spell them:
  - streams:
      t:
        mode: append
        fields: {b: boolean, n: decimal10.2, d: date, tm: time, tt: time_tz, ts: timestamp, tz: timestamp_tz, x: bytes, u: uuid}
      j: {mode: append, fields: {b: boolean, n: decimal10.2, f: float, tz: timestamp_tz, x: bytes}}
    load: |
      t {"b":false,"n":10.25,"d":"2024-01-02","tm":"01:02:00","tt":"01:02:03.5+05:30","ts":"2024-01-02T03:04:10","tz":"2024-01-02T03:04:05.25Z","x":"AP8=","u":"123e4567-e89b-12d3-a456-426614174000"}
      j {"b":true,"n":10.25,"f":0.5,"tz":"2024-01-02T03:04:05Z","x":"AP8="}
      j {}
  - streams:
      t:
        mode: append
        fields: {b: string, n: string, d: string, tm: string, tt: string, ts: string, tz: string, x: string, u: string}
      j: {mode: append, fields: {b: any, n: any, f: any, tz: any, x: any}}
    load: ""
    expect:
      SELECT b, n, d, tm, tt, ts, tz, x, u FROM t:
        false|10.25|2024-01-02|01:02:00|01:02:03.5+05:30|2024-01-02T03:04:10|2024-01-02T03:04:05.25+00:00|AP8=|123e4567-e89b-12d3-a456-426614174000
      SELECT b, n, f, tz, x FROM j ORDER BY _airbyte_ab_id: |
        true|10.25|0.5|"2024-01-02T03:04:05+00:00"|"AP8="
        NULL|NULL|NULL|NULL|NULL

sizes only grow, and stored text does not become a blob:
  - streams: {t: {mode: append, fields: {n: decimal4.2, i: smallint, s: varchar3, x: string}}}
    load: '{"n":99.99,"i":1,"s":"abc","x":"AP8="}'
  - change: {fields: {n: decimal6.0, i: decimal3.2, s: varchar5, x: bytes}}
    load: '{"n":123456,"i":1.25,"s":"abcde","x":"AAA="}'
    result: {changed_values: 0}
    expect:
      SELECT n, i, s, x FROM t ORDER BY _airbyte_ab_id: |
        99.99|1|abc|AP8=
        123456|1.25|abcde|AAA=

a field that was only NULL widens nothing:
  - {streams: {t: {fields: {n: integer}, mode: append}}, load: '{"n":1}'}
  - change: {fields: {n: unobserved}}
    load: '{"n":null}'
    expect: {SELECT sum(n) FROM t WHERE n = 1.0: 1}

a new column changes no old hash:
  - {streams: {t: {fields: {id: integer}, mode: history, key: [id]}}, load: '{"id":1}'}
  - change: {fields: {added: string, id: number}}
    load: '{"id":1.0}'
    expect: {SELECT count(*) FROM t_scd: 1}

a view that blocks a widening is named:
  - {streams: {t: {fields: {id: integer}, mode: append}}, load: '{"id":1}'}
  - {sql: CREATE VIEW report AS SELECT id FROM t, change: {fields: {id: string}}}
  - {requires: strict_views, refused: "must change from bigint to text, but it is used by view report"}
  - {lacks: strict_views, load: '{"id":"01"}', expect: {SELECT id FROM report ORDER BY 1: "01\n1"}}

changed settings are refused until a reset:
  - streams:
      t: &first
        fields: {id: integer, at: integer, email: string, tags: [{t: string}]}
        mode: history
        key: [id]
        cursor: at
        hashed: [[email]]
        hash_key_id: one
    load: |
      {"id":1,"at":1,"tags":[{"t":"a"}]}
      STATE 1
  - {streams: {t: {<<: *first, key: [at]}}, refused: "its key changed from [id] to [at]"}
  - {streams: {t: {<<: *first, cursor: id}}, refused: "its cursor changed from [at] to [id]"}
  - {streams: {t: {<<: *first, mode: replace}}, refused: "from incremental and dedup_history to full_refresh and overwrite"}
  - {streams: {t: {<<: *first, tables: typed}}, refused: "its `tables` changed from both to typed"}
  - {streams: {t: {<<: *first, hash_key_id: two}}, refused: its `hash_secret` changed}
  - {streams: {t: {<<: *first, hashed: []}}, refused: "'email' is no longer hashed"}
  - {streams: {t: {<<: *first, hashed: [[email], [tags, t]]}}, refused: "'tags.t' is now hashed"}
  - {streams: {t: {<<: *first, withheld: [[tags]]}}, refused: "'tags' is now excluded"}
  - {streams: {t: {<<: *first, fields: {id: integer, at: string}}}, refused: "its cursor 'at' changed from integer to text"}
  - streams: {t: {<<: *first, key: [at]}}
    refused: "Run `culvert reset` to empty its tables and load them again, or give it a new `table:`"
    expect: {"SELECT count(*) FROM t, t_scd, t_tags, _airbyte_raw_t": 1}
  - change: {fields: {id: integer, at: date}, withheld: [[email]]}
    reset: true
    state: []
    expect:
      ? SELECT 1 FROM t UNION SELECT 1 FROM t_scd UNION SELECT 1 FROM t_tags
        UNION SELECT 1 FROM _airbyte_raw_t
      : ""
  - load: '{"id":1,"at":"2024-01-01"}'
    columns: {t: [id, at, tags], t_scd: [id, at, tags]}
    expect: {"SELECT at, _airbyte_start_at FROM t_scd": 2024-01-01|2024-01-01}

a new table starts from no state, and leaves the old one alone:
  - streams: {t: {fields: {id: integer}, mode: append}}
    load: "{\"id\":1}\nSTATE 1"
  - {change: {table: second, mode: history, key: [id]}, state: []}
  - load: "{\"id\":2}\nSTATE 2"
    expect: {"SELECT t.id, second.id FROM t, second": 1|2}
  - {change: {table: t, mode: append}, state: [1]}

an overwritten table takes any settings:
  - streams: {t: {fields: {id: integer, ssn: string, kept: string}}}
    load: "{\"id\":1,\"ssn\":\"secret\",\"kept\":\"secret\"}\nSTATE 1"
  - sql: CREATE VIEW v AS SELECT kept FROM t
    change: {fields: {id: integer}, withheld: [[ssn], [kept]], mode: history, key: [id]}
    state: []
  - load: '{"id":2}'
    columns: {t: [id, kept]}
    expect:
      SELECT id, kept FROM t: 2|NULL
      SELECT _airbyte_data FROM _airbyte_raw_t: '{"id":2}'

a dropped final table starts the stream again, and history stays:
  - streams:
      t: {fields: {id: integer, at: integer, tags: [{t: string}]}, mode: history, key: [id], cursor: at}
    load: |
      {"id":1,"at":1}
      {"id":1,"at":2,"tags":[{"t":"a"}]}
      STATE 2
  - {sql: DROP TABLE t, state: []}
  - load: '{"id":1,"at":2,"tags":[{"t":"a"}]}'
    expect:
      SELECT at, t_tags.t FROM t JOIN t_tags USING (_airbyte_ab_id): 2|a
      SELECT count(*) FROM t_tags: 1
      SELECT count(*) FROM t_scd: 2

a dropped history or child table is refused, and a dropped raw table is not:
  - streams: {t: {fields: {id: integer, tags: [{t: string}]}, mode: history, key: [id]}}
    load: '{"id":1}'
  - {sql: DROP TABLE _airbyte_raw_t, load: '{"id":2}', expect: {SELECT count(*) FROM t: 2}}
  - {sql: DROP TABLE t_tags, refused: "t_tags' was dropped"}
  - {reset: true, load: '{"id":1}'}
  - {sql: DROP TABLE t_scd, refused: "t_scd' was dropped"}

a dropped final table leaves appended raw records alone:
  - {streams: {t: {fields: {id: integer}, mode: append}}, load: "{\"id\":1}\nSTATE 1"}
  - {sql: DROP TABLE t, state: []}
  - load: '{"id":2}'
    expect: {SELECT id FROM t: 2, SELECT count(*) FROM _airbyte_raw_t: 2}

a cursor is never ordered as text when it has become a number:
  - {streams: {t: {fields: {id: integer, at: string}}}, load: '{"id":1,"at":"9"}'}
  - change: {fields: {id: integer, at: integer}, mode: upsert, key: [id], cursor: at}
    refused: its column holds text, in which 9 comes after 10
  - reset: true
    load: "{\"id\":1,\"at\":10}\n{\"id\":1,\"at\":9}"
    expect: {SELECT at FROM t: 10}

a new column does not go with an excluded one of the same name:
  - {streams: {t: {fields: {id: integer, ssn: string}}}, load: '{"id":1,"ssn":"secret"}'}
  - {requires: broken_views, sql: CREATE TABLE gone (a); CREATE VIEW broken AS SELECT a FROM gone; DROP TABLE gone}
  - change: {fields: {id: integer, SSN: string}, withheld: [[ssn]]}
    load: '{"id":1,"SSN":"kept"}'
    expect: {SELECT ssn_8fe596 FROM t: kept}

a generated column blocks a widening like a view:
  - {streams: {t: {fields: {id: integer}}}, load: '{"id":1}'}
  - requires: strict_views
    sql: ALTER TABLE t ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED
    change: {fields: {id: string}}
    refused: column twice of table t
