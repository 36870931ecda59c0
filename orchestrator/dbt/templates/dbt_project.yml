name: @project@
profile: @project@
require-dbt-version: ">=1.10.8"

flags:
  require_generic_test_arguments_property: true
  skip_nodes_if_on_run_start_fails: true

on-run-start:
  - "{{ culvert_create_functions() }}"

models:
  @project@:
    +incremental_strategy: delete+insert
    +on_schema_change: fail
