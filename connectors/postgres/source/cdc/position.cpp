#include "connectors/postgres/source/cdc/position.hpp"

#include <charconv>

#include "connectors/shared/extract/table.hpp"
#include "protocol/temporal.hpp"

namespace culvert::postgres_source::cdc {
namespace {

std::optional<std::uint32_t> parse_half(std::string_view text) {
  std::uint32_t value = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, 16);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

void append_fixed_hex(std::string& out, std::uint64_t value, int digits) {
  while (digits-- > 0) out += "0123456789abcdef"[value >> (4 * digits) & 0xF];
}

}  // namespace

std::optional<Lsn> parse_lsn(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto high = parse_half(text.substr(0, slash));
  const auto low = parse_half(text.substr(slash + 1));
  return high && low ? std::optional(Lsn{*high} << 32 | *low) : std::nullopt;
}

std::string format_lsn(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & 0xFFFFFFFFU); }

Position::Position(Lsn commit_lsn, std::int64_t micros, Lsn offset)
    : commit_lsn_(commit_lsn), offset_(offset) {
  constexpr std::int64_t days_from_1970_to_2000 = 10'957;
  constexpr std::int64_t micros_per_day = nanos_per_day / 1000;
  const Temporal time{days_from_1970_to_2000 + micros / micros_per_day,
                      micros % micros_per_day * 1000};
  append_temporal(quoted_time_ += '"', time.in_utc());
  quoted_time_ += '"';
}

void Position::append_members(std::string& out, bool deleted) const {
  out.append(",\"").append(cdc_position).append("\":\"");
  append_fixed_hex(out, commit_lsn_ + offset_, 16);
  append_fixed_hex(out, ordinal_, 12);
  out.append("\",\"").append(updated_at_field).append("\":").append(quoted_time_);
  out.append(",\"").append(cdc_deleted_at).append("\":");
  out += deleted ? std::string_view(quoted_time_) : "null";
}

Json Position::to_json() const {
  std::string text;
  append_members(text, false);
  extract::close_object(text, 0);
  Json json = Json::parse(text);
  json.erase(cdc_deleted_at);
  return json;
}

}  // namespace culvert::postgres_source::cdc
