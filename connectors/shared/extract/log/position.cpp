#include "connectors/shared/extract/log/position.hpp"

#include "connectors/shared/extract/table.hpp"
#include "protocol/temporal.hpp"

namespace culvert::extract {
namespace {

constexpr std::string_view updated_at_field = "_ab_cdc_updated_at";

void append_fixed_hex(std::string& out, std::uint64_t value, int digits) {
  while (digits-- > 0) out += "0123456789abcdef"[value >> (4 * digits) & 0xF];
}

}  // namespace

Position::Position(std::uint64_t place, std::int64_t micros, std::int64_t epoch_days)
    : place_(place) {
  constexpr std::int64_t micros_per_day = nanos_per_day / 1000;
  const Temporal time{epoch_days + micros / micros_per_day, micros % micros_per_day * 1000};
  append_temporal(quoted_time_ += '"', time.in_utc());
  quoted_time_ += '"';
}

void Position::append_members(std::string& out, bool deleted) const {
  out.append(",\"").append(cdc_position).append("\":\"");
  append_fixed_hex(out, place_, 16);
  append_fixed_hex(out, ordinal_, 12);
  out.append("\",\"").append(updated_at_field).append("\":").append(quoted_time_);
  out.append(",\"").append(cdc_deleted_at).append("\":");
  out += deleted ? std::string_view(quoted_time_) : "null";
}

Json Position::to_json() const {
  std::string text;
  append_members(text, false);
  close_object(text, 0);
  Json json = Json::parse(text);
  json.erase(cdc_deleted_at);
  return json;
}

void add_log_fields(Stream& stream) {
  stream.source_defined_cursor = true;
  stream.default_cursor = {std::string(updated_at_field)};
  for (const std::string_view name : {cdc_position, updated_at_field, cdc_deleted_at}) {
    Json schema = schema_of(name == cdc_position ? ValueType::text : ValueType::timestamp_tz);
    set_incremental_only(schema);
    stream.json_schema.at("properties").set(name, schema);
  }
}

}  // namespace culvert::extract
