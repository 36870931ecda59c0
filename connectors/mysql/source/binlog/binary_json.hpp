#pragma once

#include <string>
#include <string_view>

namespace culvert::mysql_source::binlog {

/// Appends one of MySQL's binary documents with the very text that a query gives, because some
/// destinations store and compare JSON as text. Pure.
void append_binary_json(std::string& out, std::string_view bytes);

}  // namespace culvert::mysql_source::binlog
