-- upsert: columns of _airbyte_raw_t
"_airbyte_ab_id" UUID, "_airbyte_data" JSON, "_airbyte_emitted_at" TIMESTAMPTZ

-- upsert: delete_outgoing
DELETE FROM _airbyte."shop"."_airbyte_raw_t"
WHERE _airbyte_ab_id IN (SELECT _airbyte_ab_id FROM _airbyte."shop"."t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work" WHERE is_last = 1))

-- upsert: insert_incoming
INSERT INTO _airbyte."shop"."_airbyte_raw_t" ("_airbyte_ab_id", "_airbyte_data", "_airbyte_emitted_at") SELECT "_airbyte_ab_id", "_airbyte_data", "_airbyte_emitted_at" FROM _airbyte."shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM temp.main."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- upsert: columns of t
"id" BIGINT, "it's ""`$1`""" VARCHAR, "order" DECIMAL(38,18), "flag" BOOLEAN, "day" DATE, "clock" TIME, "zoned" TIMETZ, "local" TIMESTAMP, "at" TIMESTAMPTZ, "tags" JSON, "_ab_cdc_log_file" VARCHAR, "_ab_cdc_log_pos" BIGINT, "_ab_cdc_deleted_at" VARCHAR, "_airbyte_ab_id" UUID, "_airbyte_emitted_at" TIMESTAMPTZ, "_airbyte_normalized_at" TIMESTAMPTZ, "_airbyte_t_hash_id" VARCHAR, "_airbyte_meta" JSON, "_airbyte_unique_key" VARCHAR

-- upsert: delete_outgoing
DELETE FROM _airbyte."shop"."t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work" WHERE is_last = 1)

-- upsert: insert_incoming
INSERT INTO _airbyte."shop"."t" ("id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key") SELECT "id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key" FROM _airbyte."shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM temp.main."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- upsert: columns of _airbyte_deleted_t
"id" BIGINT, "_ab_cdc_log_file" VARCHAR, "_ab_cdc_log_pos" BIGINT, "_ab_cdc_deleted_at" VARCHAR, "_airbyte_ab_id" UUID, "_airbyte_emitted_at" TIMESTAMPTZ, "_airbyte_unique_key" VARCHAR

-- upsert: delete_outgoing
DELETE FROM _airbyte."shop"."_airbyte_deleted_t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work" WHERE is_last = 1)

-- upsert: insert_incoming
INSERT INTO _airbyte."shop"."_airbyte_deleted_t" ("id", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_unique_key") SELECT "id", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_unique_key" FROM _airbyte."shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM temp.main."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 1)

-- upsert: columns of t_tags
"_airbyte_t_foreign_hash_id" VARCHAR, "t" VARCHAR, "_airbyte_index" BIGINT, "_airbyte_ab_id" UUID, "_airbyte_emitted_at" TIMESTAMPTZ, "_airbyte_normalized_at" TIMESTAMPTZ, "_airbyte_tags_hash_id" VARCHAR, "_airbyte_meta" JSON

-- upsert: delete_outgoing
DELETE FROM _airbyte."shop"."t_tags"
WHERE _airbyte_ab_id IN (SELECT _airbyte_ab_id FROM _airbyte."shop"."t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work" WHERE is_last = 1))

-- upsert: insert_incoming
INSERT INTO _airbyte."shop"."t_tags" ("_airbyte_t_foreign_hash_id", "t", "_airbyte_index", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_tags_hash_id", "_airbyte_meta") SELECT "_airbyte_t_foreign_hash_id", "t", "_airbyte_index", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_tags_hash_id", "_airbyte_meta" FROM _airbyte."shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM temp.main."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- upsert: find_older
INSERT INTO temp.main."_airbyte_work" (unique_key, is_new, is_last, is_deleted)
SELECT _airbyte_unique_key, 1, 1, 1
FROM (SELECT "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_unique_key FROM _airbyte."shop"."t" WHERE true) AS known
WHERE p1 IS NULL OR p1 < CAST($1 AS VARCHAR) OR (p1 = CAST($1 AS VARCHAR) AND p2 < CAST($2 AS BIGINT))

-- upsert: select_later
SELECT 1 FROM (SELECT "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  1 AS one FROM _airbyte."shop"."t") AS known WHERE p1 > CAST($1 AS VARCHAR) OR (p1 = CAST($1 AS VARCHAR) AND p2 > CAST($2 AS BIGINT)) LIMIT 1

-- upsert: prepare_work
CREATE OR REPLACE TEMP TABLE "_airbyte_work" (unique_key VARCHAR, ab_id UUID, is_new integer, is_last integer, is_deleted integer, end_at VARCHAR)

-- upsert: find_latest
INSERT INTO temp.main."_airbyte_work"
WITH known AS (
SELECT _airbyte_unique_key AS unique_key, "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id AS ab_id,
"_airbyte_t_hash_id" AS hash, CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END AS is_deleted, 1 AS is_new
FROM _airbyte."shop"."staged"
UNION ALL
SELECT _airbyte_unique_key, "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id, "_airbyte_t_hash_id", 0, 0 FROM _airbyte."shop"."t"
WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM _airbyte."shop"."staged")
UNION ALL
SELECT _airbyte_unique_key, "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id, NULL, 1, 0 FROM _airbyte."shop"."_airbyte_deleted_t"
WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM _airbyte."shop"."staged")
), ranked AS (
SELECT *,
row_number() OVER (PARTITION BY unique_key ORDER BY p1 DESC NULLS LAST, p2 DESC NULLS LAST,  ab_id DESC) AS place,
max(CASE WHEN is_new = 0 THEN hash END) OVER (PARTITION BY unique_key) AS stored_hash
FROM known
)
SELECT unique_key, ab_id, 1, 1, is_deleted, NULL FROM ranked
WHERE place = 1 AND is_new = 1 AND hash <> coalesce(stored_hash, '')

-- upsert: count_updated
SELECT count(*) FROM _airbyte."shop"."t"
WHERE _airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- history: columns of t_scd
"id" BIGINT, "it's ""`$1`""" VARCHAR, "order" DECIMAL(38,18), "flag" BOOLEAN, "day" DATE, "clock" TIME, "zoned" TIMETZ, "local" TIMESTAMP, "at" TIMESTAMPTZ, "tags" JSON, "_ab_cdc_log_file" VARCHAR, "_ab_cdc_log_pos" BIGINT, "_ab_cdc_deleted_at" VARCHAR, "_airbyte_ab_id" UUID, "_airbyte_emitted_at" TIMESTAMPTZ, "_airbyte_normalized_at" TIMESTAMPTZ, "_airbyte_t_hash_id" VARCHAR, "_airbyte_meta" JSON, "_airbyte_unique_key" VARCHAR, "_airbyte_unique_key_scd" VARCHAR, "_airbyte_start_at" TIMESTAMPTZ, "_airbyte_end_at" TIMESTAMPTZ, "_airbyte_active_row" BIGINT

-- history: find_older
INSERT INTO temp.main."_airbyte_work" (unique_key, is_new, is_last, is_deleted)
SELECT _airbyte_unique_key, 1, 1, 1
FROM (SELECT "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_unique_key FROM _airbyte."shop"."t_scd" WHERE _airbyte_active_row = 1) AS known
WHERE p1 IS NULL OR p1 < CAST($1 AS VARCHAR) OR (p1 = CAST($1 AS VARCHAR) AND p2 < CAST($2 AS BIGINT))

-- history: select_later
SELECT 1 FROM (SELECT "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  1 AS one FROM _airbyte."shop"."t_scd") AS known WHERE p1 > CAST($1 AS VARCHAR) OR (p1 = CAST($1 AS VARCHAR) AND p2 > CAST($2 AS BIGINT)) LIMIT 1

-- history: select_gone
SELECT 1 FROM (SELECT "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END AS is_deleted FROM _airbyte."shop"."staged") AS known
WHERE is_deleted = 1 OR p1 IS NULL OR p1 < CAST($1 AS VARCHAR) OR (p1 = CAST($1 AS VARCHAR) AND p2 < CAST($2 AS BIGINT)) LIMIT 1

-- history: select_repeated_key
SELECT 1 FROM _airbyte."shop"."staged" GROUP BY _airbyte_unique_key HAVING count(*) > 1 LIMIT 1

-- history: insert_first_versions
INSERT INTO _airbyte."shop"."t_scd" ("id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key", _airbyte_unique_key_scd, _airbyte_start_at, _airbyte_end_at,
_airbyte_active_row)
SELECT s."id", s."it's ""`$1`""", s."order", s."flag", s."day", s."clock", s."zoned", s."local", s."at", s."tags", s."_ab_cdc_log_file", s."_ab_cdc_log_pos", s."_ab_cdc_deleted_at", s."_airbyte_ab_id", s."_airbyte_emitted_at", s."_airbyte_normalized_at", s."_airbyte_t_hash_id", s."_airbyte_meta", s."_airbyte_unique_key", replace(CAST(s._airbyte_ab_id AS text), '-', ''), s."at", NULL, 1
FROM _airbyte."shop"."staged" AS s

-- history: find_versions
INSERT INTO temp.main."_airbyte_work"
WITH kept AS (
SELECT _airbyte_unique_key AS unique_key, "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id AS ab_id,
"_airbyte_t_hash_id" AS hash, _airbyte_start_at AS start_at, _airbyte_end_at AS end_at,
CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END AS is_deleted, _airbyte_active_row AS is_active,
lead(_airbyte_active_row) OVER earlier AS successor,
lead(_airbyte_start_at) OVER earlier AS successor_start
FROM _airbyte."shop"."t_scd"
WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM _airbyte."shop"."staged")
WINDOW earlier AS (PARTITION BY _airbyte_unique_key ORDER BY "_ab_cdc_log_file" NULLS FIRST, "_ab_cdc_log_pos" NULLS FIRST,  _airbyte_ab_id)
), known AS (
SELECT unique_key , p1, p2, ab_id, hash, start_at, end_at, is_deleted, 0 AS is_new,
CASE WHEN is_active = 0 AND is_deleted = 0 AND (successor IS NULL OR successor_start IS DISTINCT FROM end_at)
THEN 1 ELSE 0 END AS is_closed
FROM kept
UNION ALL
SELECT _airbyte_unique_key, "_ab_cdc_log_file" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id, "_airbyte_t_hash_id", "at", NULL, CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END, 1, 0
FROM _airbyte."shop"."staged"
), candidates AS (
SELECT * FROM (
SELECT *,
row_number() OVER (PARTITION BY unique_key , p1, p2, hash ORDER BY ab_id)
AS occurrence,
lead(is_new) OVER (PARTITION BY unique_key , p1, p2 ORDER BY p1 NULLS FIRST, p2 NULLS FIRST,  ab_id)
AS follower
FROM known) AS numbered
WHERE is_new = 0 OR occurrence = 1 OR follower IS NULL
), compared AS (
SELECT *,
lag(CASE WHEN is_closed = 0 THEN hash END)
OVER (PARTITION BY unique_key , p1, p2 ORDER BY p1 NULLS FIRST, p2 NULLS FIRST,  ab_id)
AS previous_hash
FROM candidates
), timeline AS (
SELECT *, lead(start_at) OVER versions AS next_start, lead(is_new) OVER versions AS next_is_new
FROM compared
WHERE is_new = 0 OR hash <> coalesce(previous_hash, '')
WINDOW versions AS (PARTITION BY unique_key ORDER BY p1 NULLS FIRST, p2 NULLS FIRST,  ab_id)
)
SELECT unique_key, ab_id, is_new, CASE WHEN next_is_new IS NULL THEN 1 ELSE 0 END, is_deleted,
CASE WHEN is_closed = 1 THEN end_at ELSE next_start END
FROM timeline WHERE is_new = 1 OR next_is_new = 1

-- history: find_unlisted
INSERT INTO temp.main."_airbyte_work"
SELECT unique_key, ab_id, 1, 1, 0, NULL FROM (
SELECT s._airbyte_unique_key AS unique_key, s._airbyte_ab_id AS ab_id,
row_number() OVER (PARTITION BY s._airbyte_unique_key ORDER BY s._airbyte_ab_id)
AS occurrence
FROM _airbyte."shop"."staged" AS s CROSS JOIN _airbyte."shop"."t_scd" AS h
WHERE h._airbyte_unique_key = s._airbyte_unique_key AND h."_airbyte_t_hash_id" = s."_airbyte_t_hash_id"
AND h._airbyte_active_row = 1
AND NOT EXISTS (SELECT 1 FROM _airbyte."shop"."t" AS f
WHERE f._airbyte_unique_key = s._airbyte_unique_key)) AS repeats
WHERE occurrence = 1

-- history: find_absent
INSERT INTO temp.main."_airbyte_work" (unique_key, is_new, is_last, is_deleted)
SELECT _airbyte_unique_key, 1, 1, 1
FROM (SELECT _airbyte_unique_key, 0 AS is_staged FROM _airbyte."shop"."t_scd" WHERE _airbyte_active_row = 1 UNION ALL SELECT _airbyte_unique_key, 1 FROM _airbyte."shop"."staged") AS known
GROUP BY _airbyte_unique_key HAVING max(is_staged) = 0

-- history: end_preceding_versions
UPDATE _airbyte."shop"."t_scd" AS h SET _airbyte_end_at = CAST(w.end_at AS TIMESTAMPTZ), _airbyte_active_row = 0 FROM temp.main."_airbyte_work" AS w
WHERE w.is_new = 0 AND h._airbyte_ab_id = w.ab_id
AND h._airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work" WHERE is_new = 0)

-- history: insert_versions
INSERT INTO _airbyte."shop"."t_scd" ("id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key", _airbyte_unique_key_scd, _airbyte_start_at, _airbyte_end_at,
_airbyte_active_row)
SELECT s."id", s."it's ""`$1`""", s."order", s."flag", s."day", s."clock", s."zoned", s."local", s."at", s."tags", s."_ab_cdc_log_file", s."_ab_cdc_log_pos", s."_ab_cdc_deleted_at", s."_airbyte_ab_id", s."_airbyte_emitted_at", s."_airbyte_normalized_at", s."_airbyte_t_hash_id", s."_airbyte_meta", s."_airbyte_unique_key", replace(CAST(s._airbyte_ab_id AS text), '-', ''), s."at", CAST(w.end_at AS TIMESTAMPTZ), w.is_last * (1 - w.is_deleted)
FROM _airbyte."shop"."staged" AS s JOIN temp.main."_airbyte_work" AS w ON w.ab_id = s._airbyte_ab_id

-- history: close_versions
UPDATE _airbyte."shop"."t_scd" AS h SET _airbyte_end_at = CAST($1 AS TIMESTAMPTZ), _airbyte_active_row = 0
WHERE _airbyte_active_row = 1 AND _airbyte_unique_key IN (SELECT unique_key FROM temp.main."_airbyte_work")

