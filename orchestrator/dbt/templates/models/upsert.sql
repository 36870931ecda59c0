{{ config(
    materialized='incremental',
    unique_key='_airbyte_unique_key',
    indexes=[{'columns': ['_airbyte_ab_id']}, {'columns': ['_airbyte_unique_key']}],
    post_hook="{{ culvert_keep_only(@raw@) }}",
) }}

-- In this mode the raw table holds just the latest record of each key.
select
    @columns@
from {{ ref('@model@_ab3') }}
where {{ culvert_is_new() }}
