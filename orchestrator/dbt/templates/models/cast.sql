{{ config(materialized='ephemeral') }}

-- Cast: a value that does not fit becomes NULL, with a note in _airbyte_meta.
select
    @columns@,
    {{ culvert('meta') }}(array[
        @notes@
    ]::jsonb[]) as _airbyte_meta,
    array[
        @texts@
    ]::text[] as @hashable@
from {{ ref('@model@_ab1') }}
