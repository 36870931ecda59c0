{% macro culvert_parse_functions() %}

-- The items of an array, with arrays of arrays flattened. Anything else is its own only item.
create or replace function {{ culvert('items') }}(value jsonb) returns setof jsonb
language plpgsql immutable strict rows 5 as $$
declare
    item jsonb;
begin
    if jsonb_typeof(value) <> 'array' then
        return next value;
        return;
    end if;
    for item in select jsonb_array_elements(value) loop
        return query select {{ culvert('items') }}(item);
    end loop;
end $$;

-- JSON with sorted keys, no spaces and no trailing zeros.
create or replace function {{ culvert('json') }}(value jsonb) returns text
language plpgsql immutable strict as $$
begin
    case jsonb_typeof(value)
    when 'object' then
        return (
            select concat('{', string_agg(to_jsonb(name)::text || ':' || {{ culvert('json') }}(member),
                                          ',' order by name collate "C"), '}')
            from jsonb_each(value) as members (name, member)
        );
    when 'array' then
        return (
            select concat('[', string_agg({{ culvert('json') }}(item), ',' order by place), ']')
            from jsonb_array_elements(value) with ordinality as items (item, place)
        );
    when 'number' then
        return trim_scale(value::numeric);
    else
        return value::text;
    end case;
end $$;

-- A string's content, or any other value as it is written. NULL for null.
create or replace function {{ culvert('text') }}(value jsonb) returns text
language sql immutable as $$
    select case
        when jsonb_typeof(value) in ('object', 'array') then {{ culvert('json') }}(value)
        else value #>> '{}'
    end
$$;

{% endmacro %}
