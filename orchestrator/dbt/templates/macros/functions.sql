{# The full name of one of the functions below. #}
{% macro culvert(name) -%}
    {{ adapter.quote(target.schema) }}.culvert_{{ name }}
{%- endmacro %}

{# Runs before the models. These are functions, and not macros, because SQL expressions can
   neither recurse into JSON nor survive a failed cast. #}
{% macro culvert_create_functions() %}
    {% if execute and target.schema in graph.sources.values() | map(attribute='schema') %}
        {% do exceptions.raise_compiler_error(
            "The models would replace the tables that Culvert loads into '" ~ target.schema
            ~ "'. Give the profile another schema.") %}
    {% endif %}
    create schema if not exists {{ adapter.quote(target.schema) }};
    {{ culvert_parse_functions() }}
    {{ culvert_temporal_functions() }}
    {{ culvert_cast_functions() }}
    {{ culvert_hash_functions() }}
{% endmacro %}
