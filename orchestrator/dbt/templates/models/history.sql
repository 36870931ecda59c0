{{ config(
    materialized='incremental',
    unique_key='_airbyte_unique_key_scd',
    indexes=[{'columns': ['_airbyte_ab_id']}, {'columns': ['_airbyte_unique_key']}],
) }}

{% set columns -%}
    @columns@
{%- endset %}

with arrived as (
    select {{ columns }} from {{ ref('@model@_ab3') }} where {{ culvert_is_new() }}
),

known as (
    select * from arrived
    {% if is_incremental() -%}
    union all
    select {{ columns }} from {{ this }}
    where _airbyte_unique_key in (select _airbyte_unique_key from arrived)
    {%- endif %}
),

records as (
    select
        _airbyte_ab_id as id,
        _airbyte_unique_key as unique_key,
        row(@position@) as place,
        @hash@ as hash,
        {{ culvert_sync_tag() }} as sync,
        {{ culvert_is_new() }} as is_new
    from known
),

-- A record that repeats an earlier one at its position is a replay, unless it is its sync's last
-- there: then the key has really gone back to it.
marked as (
    select
        *,
        @positioned@
            and row_number() over (partition by unique_key, place, hash order by id) > 1
            and lead(sync, 1, '') over (partition by unique_key, place order by id) = sync
            as is_replay
    from records
),

compared as (
    select *, lag(hash, 1, '') over (partition by unique_key, place order by id) as previous_hash
    from marked
    where not (is_new and is_replay)
)

select
    *,
    replace(_airbyte_ab_id::text, '-', '') collate "C" as _airbyte_unique_key_scd,
    @start@ as _airbyte_start_at,
    lead(@start@) over timeline as _airbyte_end_at,
    (lead(_airbyte_ab_id) over timeline is null@and_not_deleted@)::int::bigint as _airbyte_active_row
from known
where _airbyte_ab_id in (select id from compared where not is_new or hash <> previous_hash)
window timeline as (partition by _airbyte_unique_key order by @order@)
