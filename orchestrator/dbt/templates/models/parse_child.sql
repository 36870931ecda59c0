{{ config(materialized='ephemeral') }}

-- Parse: one row for each nested object, and one JSON value for each of its fields.
select
    @columns@
from {{ ref('@parent@') }} as parent
cross join lateral @items@ with ordinality as item (value, place)
where jsonb_typeof(item.value) = 'object'
