{% macro culvert_hash_functions() %}

-- The text by which a value counts in a hash. One that does not fit counts as it was written.
create or replace function {{ culvert('hashable') }}(value jsonb, kind text) returns text
language sql stable as $$
    select coalesce({{ culvert('canonical') }}(value, kind), nullif({{ culvert('text') }}(value), ''))
$$;

-- The MD5 of the texts joined by "-". NULLs at the end are left out, so that a new column changes
-- no old hash.
create or replace function {{ culvert('hash') }}(texts text[]) returns text
language plpgsql immutable strict as $$
declare
    counted integer := cardinality(texts);
begin
    while counted > 1 and texts[counted] is null loop
        counted := counted - 1;
    end loop;
    return (
        select md5(convert_to(coalesce(string_agg(
            coalesce(replace(replace(item, '\', '\\'), '-', '\-'), '\N'), '-' order by place
        ), ''), 'UTF8'))
        from unnest(texts[1:counted]) with ordinality as items (item, place)
    );
end $$;

{% endmacro %}
