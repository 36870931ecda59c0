#!/bin/sh
# A source for the lines of a growing text file, in POSIX shell with jq.
set -eu

command=${1:-}
config=/dev/null state=/dev/null
while [ $# -gt 1 ]; do
  case $1 in
    --config) config=$2 ;;
    --state) state=$2 ;;
  esac
  shift
done

path=$(jq -r '.path // ""' "$config")
problem=
[ -f "$path" ] && [ -r "$path" ] || problem="cannot read the file '$path'"

case $command in
  spec)
    jq -nc '{type: "SPEC", spec: {connectionSpecification: {
      type: "object", required: ["path"],
      properties: {path: {type: "string", description: "The text file to read."}}}}}'
    ;;
  check)
    jq -nc --arg problem "$problem" '{type: "CONNECTION_STATUS", connectionStatus: (
      if $problem == "" then {status: "SUCCEEDED"} else {status: "FAILED", message: $problem} end)}'
    ;;
  discover)
    jq -nc '{type: "CATALOG", catalog: {streams: [{
      name: "lines",
      json_schema: {type: "object", properties: {number: {type: "integer"}, text: {type: "string"}}},
      supported_sync_modes: ["full_refresh", "incremental"],
      source_defined_cursor: true,
      default_cursor_field: ["number"],
      source_defined_primary_key: [["number"]]}]}}'
    ;;
  read)
    if [ -n "$problem" ]; then
      jq -nc --arg problem "$problem" '{type: "TRACE", trace: {type: "ERROR",
        emitted_at: (now * 1000), error: {message: $problem, failure_type: "config_error"}}}'
      exit 1
    fi
    seen=$(jq -s '.[0][0].stream.stream_state.number // 0' "$state")
    # wc counts line breaks, so a line that is still being written waits for the next run.
    total=$(($(wc -l <"$path")))
    jq -Rnc --argjson seen "$seen" --argjson total "$total" '
      foreach inputs as $text (0; . + 1; {number: ., text: $text})
      | select(.number > $seen and .number <= $total)
      | {type: "RECORD", record: {stream: "lines", emitted_at: (now * 1000 | floor), data: .}}' <"$path"
    jq -nc --argjson seen "$seen" --argjson total "$total" '{type: "STATE", state: {type: "STREAM",
      stream: {stream_descriptor: {name: "lines"}, stream_state: {number: ([$seen, $total] | max)}}}}'
    ;;
  *)
    echo "usage: $0 spec|check|discover|read [--config FILE] [--catalog FILE] [--state FILE]" >&2
    exit 2
    ;;
esac
