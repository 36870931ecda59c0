{{ config(
    materialized='incremental',
    unique_key='_airbyte_unique_key',
    indexes=[{'columns': ['_airbyte_ab_id']}, {'columns': ['_airbyte_unique_key']}],
    post_hook="{{ culvert_keep_only(ref('@model@_scd'), '_airbyte_active_row = 1') }}",
) }}

select
    @columns@
from {{ ref('@model@_scd') }}
where _airbyte_active_row = 1 and {{ culvert_is_new() }}
