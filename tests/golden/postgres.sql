-- upsert: columns of _airbyte_raw_t
"_airbyte_ab_id" uuid, "_airbyte_data" jsonb, "_airbyte_emitted_at" timestamp with time zone

-- upsert: delete_outgoing
DELETE FROM "shop"."_airbyte_raw_t"
WHERE _airbyte_ab_id IN (SELECT _airbyte_ab_id FROM "shop"."t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work" WHERE is_last = 1))

-- upsert: insert_incoming
INSERT INTO "shop"."_airbyte_raw_t" ("_airbyte_ab_id", "_airbyte_data", "_airbyte_emitted_at") SELECT "_airbyte_ab_id", "_airbyte_data", "_airbyte_emitted_at" FROM "shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM pg_temp."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- upsert: columns of t
"id" bigint, "it's ""`$1`""" text, "order" numeric, "flag" boolean, "day" date, "clock" time without time zone, "zoned" time with time zone, "local" timestamp without time zone, "at" timestamp with time zone, "tags" jsonb, "_ab_cdc_log_file" text, "_ab_cdc_log_pos" bigint, "_ab_cdc_deleted_at" text, "_airbyte_ab_id" uuid, "_airbyte_emitted_at" timestamp with time zone, "_airbyte_normalized_at" timestamp with time zone, "_airbyte_t_hash_id" text COLLATE "C", "_airbyte_meta" jsonb, "_airbyte_unique_key" text COLLATE "C"

-- upsert: delete_outgoing
DELETE FROM "shop"."t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work" WHERE is_last = 1)

-- upsert: insert_incoming
INSERT INTO "shop"."t" ("id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key") SELECT "id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key" FROM "shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM pg_temp."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- upsert: columns of _airbyte_deleted_t
"id" bigint, "_ab_cdc_log_file" text, "_ab_cdc_log_pos" bigint, "_ab_cdc_deleted_at" text, "_airbyte_ab_id" uuid, "_airbyte_emitted_at" timestamp with time zone, "_airbyte_unique_key" text COLLATE "C"

-- upsert: delete_outgoing
DELETE FROM "shop"."_airbyte_deleted_t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work" WHERE is_last = 1)

-- upsert: insert_incoming
INSERT INTO "shop"."_airbyte_deleted_t" ("id", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_unique_key") SELECT "id", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_unique_key" FROM "shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM pg_temp."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 1)

-- upsert: columns of t_tags
"_airbyte_t_foreign_hash_id" text COLLATE "C", "t" text, "_airbyte_index" bigint, "_airbyte_ab_id" uuid, "_airbyte_emitted_at" timestamp with time zone, "_airbyte_normalized_at" timestamp with time zone, "_airbyte_tags_hash_id" text COLLATE "C", "_airbyte_meta" jsonb

-- upsert: delete_outgoing
DELETE FROM "shop"."t_tags"
WHERE _airbyte_ab_id IN (SELECT _airbyte_ab_id FROM "shop"."t" WHERE _airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work" WHERE is_last = 1))

-- upsert: insert_incoming
INSERT INTO "shop"."t_tags" ("_airbyte_t_foreign_hash_id", "t", "_airbyte_index", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_tags_hash_id", "_airbyte_meta") SELECT "_airbyte_t_foreign_hash_id", "t", "_airbyte_index", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_tags_hash_id", "_airbyte_meta" FROM "shop"."staged"
WHERE _airbyte_ab_id IN (SELECT ab_id FROM pg_temp."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- upsert: find_older
INSERT INTO pg_temp."_airbyte_work" (unique_key, is_new, is_last, is_deleted)
SELECT _airbyte_unique_key, 1, 1, 1
FROM (SELECT "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_unique_key FROM "shop"."t" WHERE true) AS known
WHERE p1 IS NULL OR p1 < $1 OR (p1 = $1 AND p2 < $2)

-- upsert: select_later
SELECT 1 FROM (SELECT "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  1 AS one FROM "shop"."t") AS known WHERE p1 > $1 OR (p1 = $1 AND p2 > $2) LIMIT 1

-- upsert: prepare_work
CREATE TEMP TABLE IF NOT EXISTS "_airbyte_work" (unique_key text COLLATE "C", ab_id uuid, is_new integer, is_last integer, is_deleted integer, end_at text) ON COMMIT DROP; TRUNCATE pg_temp."_airbyte_work"

-- upsert: find_latest
INSERT INTO pg_temp."_airbyte_work"
WITH known AS (
SELECT _airbyte_unique_key AS unique_key, "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id AS ab_id,
"_airbyte_t_hash_id" AS hash, CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END AS is_deleted, 1 AS is_new
FROM "shop"."staged"
UNION ALL
SELECT _airbyte_unique_key, "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id, "_airbyte_t_hash_id", 0, 0 FROM "shop"."t"
WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM "shop"."staged")
UNION ALL
SELECT _airbyte_unique_key, "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id, NULL, 1, 0 FROM "shop"."_airbyte_deleted_t"
WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM "shop"."staged")
), ranked AS (
SELECT *,
row_number() OVER (PARTITION BY unique_key ORDER BY p1 DESC NULLS LAST, p2 DESC NULLS LAST,  ab_id DESC) AS place,
max(CASE WHEN is_new = 0 THEN hash END) OVER (PARTITION BY unique_key) AS stored_hash
FROM known
)
SELECT unique_key, ab_id, 1, 1, is_deleted, NULL FROM ranked
WHERE place = 1 AND is_new = 1 AND hash <> coalesce(stored_hash, '')

-- upsert: count_updated
SELECT count(*) FROM "shop"."t"
WHERE _airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work"
WHERE is_last = 1 AND is_deleted = 0)

-- history: columns of t_scd
"id" bigint, "it's ""`$1`""" text, "order" numeric, "flag" boolean, "day" date, "clock" time without time zone, "zoned" time with time zone, "local" timestamp without time zone, "at" timestamp with time zone, "tags" jsonb, "_ab_cdc_log_file" text, "_ab_cdc_log_pos" bigint, "_ab_cdc_deleted_at" text, "_airbyte_ab_id" uuid, "_airbyte_emitted_at" timestamp with time zone, "_airbyte_normalized_at" timestamp with time zone, "_airbyte_t_hash_id" text COLLATE "C", "_airbyte_meta" jsonb, "_airbyte_unique_key" text COLLATE "C", "_airbyte_unique_key_scd" text COLLATE "C", "_airbyte_start_at" timestamp with time zone, "_airbyte_end_at" timestamp with time zone, "_airbyte_active_row" bigint

-- history: find_older
INSERT INTO pg_temp."_airbyte_work" (unique_key, is_new, is_last, is_deleted)
SELECT _airbyte_unique_key, 1, 1, 1
FROM (SELECT "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_unique_key FROM "shop"."t_scd" WHERE _airbyte_active_row = 1) AS known
WHERE p1 IS NULL OR p1 < $1 OR (p1 = $1 AND p2 < $2)

-- history: select_later
SELECT 1 FROM (SELECT "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  1 AS one FROM "shop"."t_scd") AS known WHERE p1 > $1 OR (p1 = $1 AND p2 > $2) LIMIT 1

-- history: select_gone
SELECT 1 FROM (SELECT "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END AS is_deleted FROM "shop"."staged") AS known
WHERE is_deleted = 1 OR p1 IS NULL OR p1 < $1 OR (p1 = $1 AND p2 < $2) LIMIT 1

-- history: select_repeated_key
SELECT 1 FROM "shop"."staged" GROUP BY _airbyte_unique_key HAVING count(*) > 1 LIMIT 1

-- history: insert_first_versions
INSERT INTO "shop"."t_scd" ("id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key", _airbyte_unique_key_scd, _airbyte_start_at, _airbyte_end_at,
_airbyte_active_row)
SELECT s."id", s."it's ""`$1`""", s."order", s."flag", s."day", s."clock", s."zoned", s."local", s."at", s."tags", s."_ab_cdc_log_file", s."_ab_cdc_log_pos", s."_ab_cdc_deleted_at", s."_airbyte_ab_id", s."_airbyte_emitted_at", s."_airbyte_normalized_at", s."_airbyte_t_hash_id", s."_airbyte_meta", s."_airbyte_unique_key", encode(uuid_send(s._airbyte_ab_id), 'hex'), s."at", NULL, 1
FROM "shop"."staged" AS s

-- history: find_versions
INSERT INTO pg_temp."_airbyte_work"
WITH kept AS (
SELECT _airbyte_unique_key AS unique_key, "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id AS ab_id,
"_airbyte_t_hash_id" AS hash, _airbyte_start_at AS start_at, _airbyte_end_at AS end_at,
CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END AS is_deleted, _airbyte_active_row AS is_active,
lead(_airbyte_active_row) OVER earlier AS successor,
lead(_airbyte_start_at) OVER earlier AS successor_start
FROM "shop"."t_scd"
WHERE _airbyte_unique_key IN (SELECT _airbyte_unique_key FROM "shop"."staged")
WINDOW earlier AS (PARTITION BY _airbyte_unique_key ORDER BY "_ab_cdc_log_file" COLLATE "C" NULLS FIRST, "_ab_cdc_log_pos" NULLS FIRST,  _airbyte_ab_id)
), known AS (
SELECT unique_key , p1, p2, ab_id, hash, start_at, end_at, is_deleted, 0 AS is_new,
CASE WHEN is_active = 0 AND is_deleted = 0 AND (successor IS NULL OR successor_start IS DISTINCT FROM end_at)
THEN 1 ELSE 0 END AS is_closed
FROM kept
UNION ALL
SELECT _airbyte_unique_key, "_ab_cdc_log_file" COLLATE "C" AS p1, "_ab_cdc_log_pos" AS p2,  _airbyte_ab_id, "_airbyte_t_hash_id", "at", NULL, CASE WHEN CAST("_ab_cdc_deleted_at" AS text) NOT IN ('', '""') THEN 1 ELSE 0 END, 1, 0
FROM "shop"."staged"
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
INSERT INTO pg_temp."_airbyte_work"
SELECT unique_key, ab_id, 1, 1, 0, NULL FROM (
SELECT s._airbyte_unique_key AS unique_key, s._airbyte_ab_id AS ab_id,
row_number() OVER (PARTITION BY s._airbyte_unique_key ORDER BY s._airbyte_ab_id)
AS occurrence
FROM "shop"."staged" AS s CROSS JOIN "shop"."t_scd" AS h
WHERE h._airbyte_unique_key = s._airbyte_unique_key AND h."_airbyte_t_hash_id" = s."_airbyte_t_hash_id"
AND h._airbyte_active_row = 1
AND NOT EXISTS (SELECT 1 FROM "shop"."t" AS f
WHERE f._airbyte_unique_key = s._airbyte_unique_key)) AS repeats
WHERE occurrence = 1

-- history: find_absent
INSERT INTO pg_temp."_airbyte_work" (unique_key, is_new, is_last, is_deleted)
SELECT _airbyte_unique_key, 1, 1, 1
FROM (SELECT _airbyte_unique_key, 0 AS is_staged FROM "shop"."t_scd" WHERE _airbyte_active_row = 1 UNION ALL SELECT _airbyte_unique_key, 1 FROM "shop"."staged") AS known
GROUP BY _airbyte_unique_key HAVING max(is_staged) = 0

-- history: end_preceding_versions
UPDATE "shop"."t_scd" AS h SET _airbyte_end_at = CAST(w.end_at AS timestamp with time zone), _airbyte_active_row = 0 FROM pg_temp."_airbyte_work" AS w
WHERE w.is_new = 0 AND h._airbyte_ab_id = w.ab_id
AND h._airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work" WHERE is_new = 0)

-- history: insert_versions
INSERT INTO "shop"."t_scd" ("id", "it's ""`$1`""", "order", "flag", "day", "clock", "zoned", "local", "at", "tags", "_ab_cdc_log_file", "_ab_cdc_log_pos", "_ab_cdc_deleted_at", "_airbyte_ab_id", "_airbyte_emitted_at", "_airbyte_normalized_at", "_airbyte_t_hash_id", "_airbyte_meta", "_airbyte_unique_key", _airbyte_unique_key_scd, _airbyte_start_at, _airbyte_end_at,
_airbyte_active_row)
SELECT s."id", s."it's ""`$1`""", s."order", s."flag", s."day", s."clock", s."zoned", s."local", s."at", s."tags", s."_ab_cdc_log_file", s."_ab_cdc_log_pos", s."_ab_cdc_deleted_at", s."_airbyte_ab_id", s."_airbyte_emitted_at", s."_airbyte_normalized_at", s."_airbyte_t_hash_id", s."_airbyte_meta", s."_airbyte_unique_key", encode(uuid_send(s._airbyte_ab_id), 'hex'), s."at", CAST(w.end_at AS timestamp with time zone), w.is_last * (1 - w.is_deleted)
FROM "shop"."staged" AS s JOIN pg_temp."_airbyte_work" AS w ON w.ab_id = s._airbyte_ab_id

-- history: close_versions
UPDATE "shop"."t_scd" AS h SET _airbyte_end_at = $1, _airbyte_active_row = 0
WHERE _airbyte_active_row = 1 AND _airbyte_unique_key IN (SELECT unique_key FROM pg_temp."_airbyte_work")

