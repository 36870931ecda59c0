overwrite keeps views and grants:
  - {streams: {t: {fields: {id: integer}}}, load: '{"id":1}'}
  - sql: CREATE VIEW v AS SELECT id FROM t
  - {requires: native_types, sql: GRANT SELECT ON t TO pg_monitor}
  - load: '{"id":2}'
    result: {inserted: 1, deleted: 1}
    expect: {SELECT id FROM v: 2, SELECT count(*) FROM _airbyte_raw_t: 1}
  - requires: native_types
    expect:
      SELECT has_table_privilege('pg_monitor', 't', 'SELECT'): 1
      SELECT relpersistence, obj_description(oid) FROM pg_class WHERE relname = 't': p|NULL

append adds each read:
  - {streams: {t: {fields: {id: integer}, mode: full_append}}, load: '{"id":1}'}
  - load: '{"id":1}'
    expect: {"SELECT count(*), count(DISTINCT _airbyte_ab_id) FROM t": 2|2}

upsert keeps the latest row per key, in the raw table too:
  - streams: {t: {fields: {id: integer, at: integer, v: string}, mode: upsert, key: [id], cursor: at}}
    load: |
      {"id":1,"at":10,"v":"new"}
      {"id":1,"at":9,"v":"old"}
      {"id":2,"v":"null first"}
      {"id":3,"at":1,"v":"same"}
  - load: |
      {"id":1,"at":8,"v":"late"}
      {"id":2,"at":1,"v":"b"}
      {"id":2,"at":1,"v":"tie"}
      {"id":3,"at":1,"v":"same"}
      {"id":4,"at":1,"v":"d"}
    result: {inserted: 1, updated: 1, deleted: 0}
    tables: [t, _airbyte_raw_t]
    expect:
      SELECT v FROM t ORDER BY id: &latest "new\ntie\nsame\nd"
      SELECT _airbyte_data ->> 'v' FROM _airbyte_raw_t ORDER BY _airbyte_data ->> 'id': *latest

history splices late versions, and ignores replays:
  - streams: {t: {fields: {id: integer, at: date, v: string}, mode: history, key: [id], cursor: at}}
    load: &run |
      {"id":1,"at":"2024-01-03","v":"A"}
      {"id":1,"at":"2024-01-03","v":"B"}
      {"id":1,"at":"2024-01-03","v":"A"}
      {"id":1,"v":"no cursor"}
  - {load: *run, result: {inserted: 0, updated: 0}}
  - load: '{"id":1,"at":"2024-01-02","v":"late"}'
    result: {updated: 0}
    expect:
      ? SELECT v, _airbyte_start_at, _airbyte_end_at, _airbyte_active_row FROM t_scd
        ORDER BY at NULLS FIRST, _airbyte_ab_id
      : |
        no cursor|NULL|2024-01-02|0
        late|2024-01-02|2024-01-03|0
        A|2024-01-03|2024-01-03|0
        B|2024-01-03|2024-01-03|0
        A|2024-01-03|NULL|1
      SELECT t.v FROM t JOIN t_scd USING (_airbyte_ab_id) WHERE _airbyte_active_row = 1: A
      SELECT count(DISTINCT _airbyte_unique_key_scd) FROM t_scd: 5
      SELECT count(*) FROM _airbyte_raw_t: 9

a key that leaves a snapshot is closed, and may return:
  - streams: {t: {fields: {id: integer}, mode: snapshot_history, key: [id]}}
    load: &both "{\"id\":1}\n{\"id\":2}"
  - load: '{"id":1}'
    result: {inserted: 0, deleted: 1}
    expect:
      SELECT id FROM t: 1
      SELECT id, _airbyte_active_row, _airbyte_end_at > _airbyte_start_at FROM t_scd ORDER BY 1: |
        1|1|NULL
        2|0|1
  - load: *both
    expect:
      SELECT id, _airbyte_active_row, _airbyte_end_at > _airbyte_start_at FROM t_scd ORDER BY 1, 2: |
        1|1|NULL
        2|0|1
        2|1|NULL

the order of a composite key's fields does not matter, and a part may be NULL:
  - streams: {t: {fields: {a: integer, b: integer, v: string}, mode: upsert, key: [a, b]}}
    load: |
      {"a":1,"b":2,"v":"old"}
      {"a":1,"v":"old"}
      {"b":1,"v":"other"}
  - change: {key: [b, a]}
    load: |
      {"a":1,"b":2,"v":"new"}
      {"a":1,"b":null,"v":"new"}
    expect:
      SELECT a, b, v FROM t ORDER BY a IS NULL, a, b IS NULL, b: "1|2|new\n1|NULL|new\nNULL|1|other"

a key or cursor that does not fit fails the stream:
  - streams: {t: {fields: {id: integer, at: date}, mode: history, key: [id], cursor: at}}
    load: '{"id":1}'
  - load: "{\"id\":2}\n{\"id\":\"x\"}"
    error: "stream 't': the key 'id' is declared as integer, but a record has \"x\""
  - {load: '{"id":2,"at":"soon"}', error: the cursor 'at' is declared as date}
  - load: '{"at":"2024-01-01"}'
    error: a record has no value for its key [id]
    expect: {SELECT id FROM t: 1}

keyed modes need a key, a typed table and an ordered cursor:
  - streams: {t: {fields: {id: integer, at: any}, mode: history}}
    refused: needs a key. Name its fields in `key:`
  - {change: {key: [id], tables: raw}, refused: "Use `tables: both`"}
  - {change: {tables: both, cursor: at}, refused: the cursor 'at' has no single declared type}

deletes go by log position, and an older update does not revive a key:
  - streams:
      history: &cdc
        fields: {id: integer, at: integer, _ab_cdc_lsn: integer, _ab_cdc_deleted_at: string}
        mode: history
        key: [id]
        cursor: at
      upsert: {<<: *cdc, mode: upsert}
    load: |
      history {"id":1,"at":5,"_ab_cdc_lsn":11,"_ab_cdc_deleted_at":"now"}
      history {"id":1,"at":5,"_ab_cdc_lsn":10}
      upsert {"id":1,"at":5,"_ab_cdc_lsn":11,"_ab_cdc_deleted_at":"now"}
      upsert {"id":1,"at":5,"_ab_cdc_lsn":10}
  - load: |
      history {"id":1,"at":6,"_ab_cdc_lsn":9}
      upsert {"id":1,"at":6,"_ab_cdc_lsn":9}
    expect:
      SELECT id FROM history UNION ALL SELECT id FROM upsert: ""
      SELECT count(*), sum(_airbyte_active_row) FROM history_scd: 3|0
      SELECT id, _ab_cdc_lsn FROM _airbyte_deleted_upsert: 1|11
  - load: |
      history {"id":1,"at":1,"_ab_cdc_lsn":12}
      upsert {"id":1,"at":1,"_ab_cdc_lsn":12}
    expect:
      SELECT id FROM history UNION ALL SELECT id FROM upsert: "1\n1"
      SELECT id FROM _airbyte_deleted_upsert: ""

an empty deletion time deletes nothing:
  - streams: {t: {fields: {id: integer, _ab_cdc_deleted_at: string}, mode: history, key: [id]}}
    load: '{"id":1,"_ab_cdc_deleted_at":""}'
    expect: {SELECT id FROM t: 1}

a truncation closes every older key:
  - streams:
      t:
        fields: {id: integer, at: integer, _ab_cdc_log_file: string, _ab_cdc_log_pos: integer}
        mode: history
        key: [id]
        cursor: at
    load: '{"id":1,"at":1,"_ab_cdc_log_file":"a","_ab_cdc_log_pos":99}'
  - load: |
      {"id":2,"at":2,"_ab_cdc_log_file":"b","_ab_cdc_log_pos":2}
      TRUNCATE {"at":3,"_ab_cdc_log_file":"b","_ab_cdc_log_pos":9}
      {"id":3,"at":4,"_ab_cdc_log_file":"b","_ab_cdc_log_pos":10}
    expect:
      SELECT id FROM t: 3
      SELECT id, _airbyte_end_at, _airbyte_active_row FROM t_scd ORDER BY 1: "1|3|0\n2|3|0\n3|NULL|1"
