{{ config(materialized='ephemeral') }}

-- Parse: one JSON value for each field.
select
    @columns@
from {{ @raw@ }}
