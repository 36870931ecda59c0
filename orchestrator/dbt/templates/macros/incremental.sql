{# Whether a row arrived after all those in this model. Ids rise in order of arrival. #}
{% macro culvert_is_new() -%}
    {% if is_incremental() -%}
        _airbyte_ab_id > coalesce(
            (select _airbyte_ab_id from {{ this }} order by 1 desc limit 1),
            '00000000-0000-0000-0000-000000000000')
    {%- else -%}
        true
    {%- endif %}
{%- endmacro %}

{# A post-hook that deletes the rows whose record has left `relation`. #}
{% macro culvert_keep_only(relation, condition='true') %}
    delete from {{ this }} as stored
    where not exists (
        select from {{ relation }} where _airbyte_ab_id = stored._airbyte_ab_id and {{ condition }}
    )
{% endmacro %}

{# The part of a record's id that is random for each sync, and the same within one. #}
{% macro culvert_sync_tag() -%}
    substr(_airbyte_ab_id::text, 15, 9)
{%- endmacro %}

{# The time in a UUIDv7. #}
{% macro culvert_id_time(id) -%}
    to_timestamp(('x' || left(replace({{ id }}::text, '-', ''), 12))::bit(48)::bigint / 1000.0)
{%- endmacro %}
