{{ config(
    materialized='incremental',
    unique_key='_airbyte_ab_id',
    indexes=[{'columns': ['_airbyte_ab_id']}],
    post_hook="{{ culvert_keep_only(ref('@parent@')) }}",
) }}

select
    @columns@
from {{ ref('@model@_ab3') }}
where {{ culvert_is_new() }}
