{{ config(materialized='table', indexes=[{'columns': ['_airbyte_ab_id']}]) }}

-- A snapshot can close a key without adding a row, so the table cannot tell which snapshots it has
-- seen, and is built from all of them.
with known as (
    select
    @columns@
    from {{ ref('@model@_ab3') }}
),

marked as (
    select
        _airbyte_ab_id as id,
        _airbyte_unique_key as unique_key,
        @hash@ as hash,
        @start@ as start_at,
        {{ culvert_sync_tag() }} <> lag({{ culvert_sync_tag() }}, 1, '') over (order by _airbyte_ab_id)
            as starts_snapshot
    from known
),

records as (
    select *, count(*) filter (where starts_snapshot) over (order by id) as snapshot from marked
),

snapshots as (
    select snapshot, {{ culvert_id_time('id') }} as taken_at from records where starts_snapshot
),

compared as (
    select
        records.*,
        coalesce(lag(hash) over timeline <> hash
                 or lag(records.snapshot) over timeline < records.snapshot - 1, true) as is_version,
        case
            when coalesce(lead(records.snapshot) over timeline > later.snapshot, true)
                then later.taken_at
        end as closed_at
    from records
    left join snapshots as later on later.snapshot = records.snapshot + 1
    window timeline as (partition by unique_key order by id)
),

-- A version ends at the first thing to follow it: the next version, or a snapshot without its key.
events as (
    select
        id,
        is_version,
        coalesce(closed_at, lead(case when is_version then start_at else closed_at end)
                            over (partition by unique_key order by id)) as end_at
    from compared
    where is_version or closed_at is not null
)

select
    known.*,
    replace(known._airbyte_ab_id::text, '-', '') collate "C" as _airbyte_unique_key_scd,
    known.@start@ as _airbyte_start_at,
    events.end_at as _airbyte_end_at,
    (events.end_at is null@and_not_deleted@)::int::bigint as _airbyte_active_row
from known
join events on events.id = known._airbyte_ab_id and events.is_version
