#include "connectors/shared/normalize/cell.hpp"

#include <cmath>

#include <fmt/format.h>

#include "protocol/temporal.hpp"

namespace culvert {
namespace {

std::string moment_text(const Moment& moment, ValueType kind) {
  if (moment.is_infinite()) return moment.days > 0 ? "infinity" : "-infinity";
  Temporal value;
  if (kind != ValueType::time) value.days = moment.days;
  if (kind != ValueType::date) value.nanos = moment.micros * 1000;
  if (kind == ValueType::timestamp_tz) value.offset_seconds = 0;
  return to_string(value);
}

std::string real_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return fmt::to_string(value);
}

}  // namespace

std::string to_text(const Cell& cell, ValueType kind) {
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&cell)) return real_text(*real);
  if (const auto* moment = std::get_if<Moment>(&cell)) return moment_text(*moment, kind);
  return std::string(std::get<std::string_view>(cell));
}

}  // namespace culvert
