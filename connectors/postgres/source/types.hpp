#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/values.hpp"
#include "protocol/schema.hpp"

namespace culvert::postgres_source {

/// The identifier of a row in one of PostgreSQL's catalogs.
using Oid = std::uint32_t;

/// NULL is 0.
std::int64_t to_integer(const SqlValue& text);
inline Oid to_oid(const SqlValue& text) { return static_cast<Oid>(to_integer(text)); }

/// How the values of one type travel. A domain is its base type.
struct Type {
  Encoding encoding;
  ValueType value_type = ValueType::text;
  bool usable_as_cursor = false;
  bool built_in = false;
  /// The built-in type that holds these values on any server, if there is one.
  std::string native;
  /// For extract::ColumnMark.
  std::string spelling;
  std::map<std::string, std::string> facts;
  std::set<std::string, std::less<>> labels;  ///< Of an enum.

  /// `declared` is the column's type with its modifiers, such as "numeric(10,2)".
  Json schema(const std::string& declared) const;
};

/// For extract::Table.
bool has_plain_text(std::string_view sql_type);

/// Looks each type up once.
class TypeCatalog {
 public:
  explicit TypeCatalog(postgres::Connection& connection) : connection_(connection) {}

  /// A type that no longer exists is text.
  const Type& find(Oid oid);
  /// A name from the log, in UTF-8.
  std::string decoded(const std::string& name) const;

 private:
  Type load(Oid oid);
  Type read_as_database_means(Type type) const;
  Type load_enum(Oid oid);
  Type load_composite(Oid relation);

  postgres::Connection& connection_;
  std::map<Oid, Type> types_;
};

}  // namespace culvert::postgres_source
