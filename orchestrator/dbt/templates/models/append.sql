{{ config(
    materialized='incremental',
    unique_key='_airbyte_ab_id',
    indexes=[{'columns': ['_airbyte_ab_id']}],
) }}

select
    @columns@
from {{ ref('@model@_ab3') }}
where {{ culvert_is_new() }}
