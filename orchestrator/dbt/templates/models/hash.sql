{{ config(materialized='ephemeral') }}

-- Hash: of the source's values, so that editing a cast changes no row's identity.
select
    *,
    @hashes@,
    now() as _airbyte_normalized_at
from {{ ref('@model@_ab2') }}
