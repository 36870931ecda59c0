{% macro culvert_temporal_functions() %}

-- A date, time or timestamp in ISO 8601, with just the parts that `kind` has. NULL if that would
-- lose something. PostgreSQL's own casts accept too much ('tomorrow'), and drop zones silently.
create or replace function {{ culvert('temporal') }}(value text, kind text) returns text
language plpgsql stable strict as $$
declare
    has_date boolean := kind not in ('time', 'time_tz');
    part text[] := regexp_match(value, '(?x) ^
        ([0-9]{4,7}-[0-9]{2}-[0-9]{2})?
        (?: (?:^|(?<=.)[Tt\ ]) ([0-9]{2}:[0-5][0-9]) (?: (:[0-5][0-9]) (?: (\.[0-9]{1,9}) 0* )? )?
            (?: \ ? (?: Z | z | UTC | ([+-][0-9]{2} (?: :?[0-5][0-9] (?: :[0-5][0-9])? )?) ) )? )?
        (\ BC)? $');
    day text := part[1] || coalesce(part[6], '');
    clock text := coalesce(part[2], '00:00') || coalesce(part[3], ':00');
    fraction text := coalesce(rtrim(rtrim(part[4], '0'), '.'), '');
    zone interval;
    moment timestamp;
begin
    if has_date and value in ('infinity', '-infinity') then
        return value;
    end if;
    if coalesce(part[1], part[2]) is null or (part[1] is not null) <> has_date
        or (not has_date and (part[6] is not null or clock || fraction > '24:00:00' collate "C"))
        or (has_date and clock >= '24' collate "C") then
        return null;
    end if;

    zone := make_interval(secs => extract(timezone from ('00:00' || coalesce(part[5], '+00'))::timetz));
    if zone <> interval '0' and kind not in ('time_tz', 'timestamp_tz') then
        return null;
    elsif kind = 'time' then
        return clock || fraction;
    elsif kind = 'time_tz' then
        return clock || fraction || case when zone < interval '0' then '-' else '+' end
            || regexp_replace(to_char(greatest(zone, -zone), 'HH24:MI:SS'), ':00$', '');
    elsif kind = 'date' then
        return case when clock || fraction = '00:00:00' then to_jsonb(day::date) #>> '{}' end;
    end if;

    moment := day::date + clock::time - zone;
    return to_char(moment, 'YYYY-MM-DD"T"HH24:MI:SS') || fraction
        || case when kind = 'timestamp_tz' then '+00:00' else '' end
        || case when moment < '0001-01-01' then ' BC' else '' end;
exception when data_exception then
    return null;
end $$;

{% endmacro %}
