// From the server's text to JSON, for queries and for the log alike. Pure.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/mysql/source/types.hpp"

namespace culvert::mysql_source {

/// `text` is what a query gives for ColumnType::selected(), in UTF-8 and in UTC.
void append_value(std::string& out, const ColumnType& type, std::string_view text);

/// A record's member, after its extract::member_prefix(). A JSON column's NULL is left out, because
/// null is one of its values.
inline void append_member(std::string& out, std::string_view prefix, const ColumnType& type,
                          std::optional<std::string_view> text) {
  if (text) return append_value(out += prefix, type, *text);
  if (type.kind != ColumnType::Kind::json) out.append(prefix).append("null");
}

}  // namespace culvert::mysql_source
