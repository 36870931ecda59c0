{{ config(materialized='table') }}

select
    @columns@
from {{ ref('@model@_ab3') }}
