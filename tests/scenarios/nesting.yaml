an object gets a child table:
  - streams:
      cars:
        fields:
          make: string
          model: string
          powertrain_specs: {horsepower: integer, transmission: string}
    load: |
      {"make":"alfa romeo","model":"4C coupe","powertrain_specs":{"horsepower":247,"transmission":"6-speed"}}
      {"make":"none","powertrain_specs":null}
    expect:
      ? SELECT make, powertrain_specs, horsepower, transmission, length(_airbyte_powertrain_specs_hash_id)
        FROM cars JOIN cars_powertrain_specs ON _airbyte_cars_foreign_hash_id = _airbyte_cars_hash_id
      : alfa romeo|{"horsepower":247,"transmission":"6-speed"}|247|6-speed|32
      SELECT count(*) FROM cars_powertrain_specs: 1

arrays nest at any depth, up to the setting:
  - streams:
      t: &deep {fields: {rows: [[{v: integer, tags: [{t: string}]}]], plain: [integer]}, tables: typed}
      shallow: {<<: *deep, nesting: 1}
      flat: {<<: *deep, nesting: 0}
    load: |
      {"rows":[[{"v":1,"tags":[{"t":"a"},null,{"t":"a"}]}],[{"v":2,"tags":{"t":"lone"}}]],"plain":[1]}
    tables: [t, t_rows, t_rows_tags, shallow, shallow_rows, flat]
    expect:
      ? SELECT v, r._airbyte_index, t, g._airbyte_index FROM t_rows AS r
        JOIN t_rows_tags AS g ON _airbyte_rows_foreign_hash_id = _airbyte_rows_hash_id ORDER BY 2, 4
      : |
        1|0|a|0
        1|0|a|2
        2|1|lone|0
      SELECT count(DISTINCT _airbyte_tags_hash_id) FROM t_rows_tags: 3

children follow their parent and never multiply:
  - streams: {t: {fields: {id: integer, tags: [{t: string}]}, mode: history, key: [id]}}
    load: &first '{"id":1,"tags":[{"t":"a"},{"t":"b"}]}'
    expect: &two {SELECT t FROM t_tags ORDER BY 1: "a\nb"}
  - {load: "", expect: *two}
  - {load: *first, expect: *two}
  - load: '{"id":1,"tags":[{"t":"c"}]}'
    expect: {SELECT t FROM t_tags: c}
  - change: {nesting: 0}
    load: '{"id":1,"tags":[{"t":"d"}]}'
    expect: {SELECT t FROM t_tags: ""}

an empty read empties parent and children, unless that is forbidden:
  - streams: {t: {fields: {tags: [{t: string}]}, allow_empty: false}}
    load: '{"tags":[{"t":"a"}]}'
  - load: ""
    error: "`allow_empty` is false"
    expect: {"SELECT count(*) FROM t, t_tags, _airbyte_raw_t": 1}
  - change: {allow_empty: true}
    load: ""
    result: {inserted: 0, deleted: 1}
    expect:
      SELECT 1 FROM t UNION SELECT 1 FROM t_tags UNION SELECT 1 FROM _airbyte_raw_t: ""

a key and a cursor may be nested:
  - streams:
      t: {fields: {head: {id: integer, at: integer}}, mode: history, key: [head.id], cursor: head.at}
    load: |
      {"head":{"id":1,"at":10}}
      {"head":{"id":1,"at":9}}
    expect:
      SELECT "head.id", "head.at", at FROM t, t_head: 1|10|10
      SELECT count(*) FROM t_scd: 2
