{# A field's `kind` is boolean, integer, number, text, date, time, time_tz, timestamp, timestamp_tz,
   json, container (JSON where "" means NULL) or native_json (JSON where null is a value). #}
{% macro culvert_cast_functions() %}

-- A number as a plain decimal. NULL if it is none, or is not of this kind.
create or replace function {{ culvert('number') }}(value text, kind text) returns text
language plpgsql immutable strict as $$
begin
    if kind = 'number' and value in ('NaN', 'Infinity', '-Infinity') then
        return value;
    elsif value !~ '^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?$' then
        return null;
    elsif kind = 'number' then
        return trim_scale(value::numeric);
    end if;
    return trim_scale(value::numeric)::text::bigint;
exception when data_exception then
    return null;
end $$;

-- The one spelling of a value of this kind. NULL if there is no value, or it does not fit.
create or replace function {{ culvert('canonical') }}(value jsonb, kind text) returns text
language plpgsql stable strict as $$
declare
    written text := {{ culvert('text') }}(value);
begin
    return case
        when kind = 'text' then written
        when kind = 'container' and written = '' then null
        when kind in ('json', 'container', 'native_json') then case
            when jsonb_typeof(value) = 'number' then {{ culvert('json') }}(value)
            when kind = 'native_json' then coalesce(written, 'null')
            else written
        end
        when kind = 'boolean' then case
            when lower(written) in ('true', '1') then 'true'
            when lower(written) in ('false', '0') then 'false'
        end
        when kind in ('integer', 'number') then {{ culvert('number') }}(written, kind)
        else {{ culvert('temporal') }}(written, kind)
    end;
end $$;

-- Text that casts to the column's type without an error or a loss; otherwise NULL.
create or replace function {{ culvert('fit') }}(value jsonb, kind text) returns text
language plpgsql stable strict as $$
declare
    canonical text := {{ culvert('canonical') }}(value, kind);
begin
    return case
        when canonical is null then null
        when kind in ('json', 'container', 'native_json') then value::text
        -- As written, so that 1.50 keeps its scale.
        when kind = 'number' then value #>> '{}'
        -- A cast would round to microseconds, perhaps into the next day.
        when kind like 'time%' then regexp_replace(canonical, '(\.[0-9]{6})[0-9]+', '\1')
        else canonical
    end;
end $$;

-- The note for _airbyte_meta, if fitting changes the value.
create or replace function {{ culvert('change') }}(field text, value jsonb, kind text) returns jsonb
language plpgsql stable strict as $$
declare
    written text := {{ culvert('text') }}(value);
    canonical text := {{ culvert('canonical') }}(value, kind);
    note jsonb := jsonb_build_object('field', field, 'value', written);
begin
    return note || case
        when canonical is null and written <> ''
            then jsonb '{"change": "NULLED", "reason": "DESTINATION_TYPECAST_ERROR"}'
        when kind like 'time%' and canonical ~ '\.[0-9]{7}'
            then jsonb '{"change": "TRUNCATED", "reason": "DESTINATION_FIELD_SIZE_LIMITATION"}'
    end;
end $$;

create or replace function {{ culvert('meta') }}(notes jsonb[]) returns jsonb
language sql stable as $$
    select jsonb_build_object('changes', array_remove(notes, null))
    where cardinality(array_remove(notes, null)) > 0
$$;

-- The literal of a PostgreSQL array that a PostgreSQL source sent as JSON, or as that literal.
create or replace function {{ culvert('array') }}(value jsonb, element text) returns text
language plpgsql stable strict as $$
begin
    if jsonb_typeof(value) <> 'array' then
        return nullif(value #>> '{}', '');
    end if;
    return (
        select concat('{', string_agg(case
            when item = 'null' then 'NULL'
            when jsonb_typeof(item) = 'array' and element not in ('json', 'jsonb')
                then {{ culvert('array') }}(item, element)
            else '"' || regexp_replace(case
                when element in ('json', 'jsonb') then item::text
                when element = 'bytea' then decode(item #>> '{}', 'base64')::text
                else item #>> '{}'
            end, '["\\]', '\\\&', 'g') || '"'
        end, case when element = 'box' then ';' else ',' end order by place), '}')
        from jsonb_array_elements(value) with ordinality as items (item, place)
    );
end $$;

{% endmacro %}
