#include "connectors/postgres/source/copy_rows.hpp"

#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"

namespace culvert::postgres_source {
namespace {

constexpr std::string_view null_field = "\\N";
/// The quick way copies a value twice.
constexpr std::size_t max_plain_bytes = 256;

std::string copy_sql(const postgres::Connection& connection, const Relation& relation,
                     const extract::Table& table, const extract::CursorRange* range,
                     const extract::Slice& slice) {
  std::vector<std::string> columns;
  std::string clauses;
  const std::string own = quote_identifier(table.id.name) + ".";
  if (range != nullptr) {
    const std::string cursor = own + quote_identifier(range->cursor.name);
    columns = {relation.storage.empty() ? "NULL" : own + "xmin", cursor};
    // A lookback can reach below the range of a small integer type.
    const char* cast = range->cursor.type == ValueType::integer ? "::bigint" : "";
    clauses = range->clauses(cursor, connection.quote_literal(range->value.value_or("")) + cast,
                             connection.quote_literal(range->lower) + cast);
  }
  for (const extract::SourceColumn& column : table.columns) {
    columns.push_back(own + quote_identifier(column.name));
  }
  return fmt::format("COPY (SELECT {} FROM {}{}) TO STDOUT", join(columns, ", "),
                     relation.sql_from(), extract::within(table.selection, slice, clauses));
}

char unescape(char c) {
  constexpr std::string_view letters = "bfnrtv";
  const std::size_t index = letters.find(c);
  return index == std::string_view::npos ? c : "\b\f\n\r\t\v"[index];
}

}  // namespace

CopyRows::CopyRows(postgres::Connection& connection, const Relation& relation,
                   const extract::Table& table, const extract::CursorRange* range,
                   const extract::Slice& slice, std::int64_t next_transaction)
    : connection_(connection), next_transaction_(next_transaction) {
  for (const extract::SourceColumn& column : table.columns) {
    const Encoding& encoding = relation.attributes.at(column.name).encoding;
    members_.push_back({extract::member_prefix(column.name), encoding,
                        encoding.array_delimiter == '\0' && encoding.charset == nullptr});
  }
  if (range != nullptr) cursor_encoding_ = relation.attributes.at(range->cursor.name).encoding;
  connection.execute(copy_sql(connection, relation, table, range, slice));
}

inline std::string_view CopyRows::take_field() {
  const std::string_view field(
      rest_.begin(), bytes::find(rest_.begin(), rest_.end(), [](auto c) { return c == '\t'; }));
  rest_.remove_prefix(std::min(field.size() + 1, rest_.size()));
  return field;
}

bool CopyRows::next() {
  const std::optional<std::string_view> line = connection_.get_copy_data();
  if (!line) return false;
  rest_ = line->substr(0, line->size() - 1);
  if (cursor_encoding_) {
    xmin_field_ = take_field();
    cursor_field_ = take_field();
  }
  return true;
}

/// The quick way for the usual numbers and texts, which JSON spells as COPY does.
[[gnu::always_inline]] inline bool CopyRows::append_plain(const Member& member,
                                                          std::string_view field) {
  const bool quoted = member.encoding.kind == Encoding::Kind::text;
  const bool is_number = member.encoding.kind == Encoding::Kind::number && is_digit(field.back());
  if (!member.is_plain || !(quoted || is_number)) return false;
  const std::size_t start = record_.size();
  char* out = record_.extend(member.prefix.size() + field.size() + (quoted ? 2 : 0));
  out = bytes::copy(out, member.prefix);
  if (quoted) out[0] = out[field.size() + 1] = '"';
  if (!bytes::copy_and_test(out + (quoted ? 1 : 0), field, is_special_character)) return true;
  record_.truncate(start);
  return false;
}

void CopyRows::append_record(std::string& out) {
  const std::size_t start = out.size();
  for (const Member& member : members_) {
    const std::string_view field = take_field();
    if (field.size() <= max_plain_bytes && append_plain(member, field)) continue;
    out += record_.view();
    record_.truncate(0);
    if (field == null_field) {
      ValueEncoder::append_null_member(out, member.prefix, member.encoding);
    } else {
      encoder_.append_member(out, member.prefix, member.encoding, unescaped(field));
    }
  }
  out += record_.view();
  record_.truncate(0);
  extract::close_object(out, start);
}

std::string_view CopyRows::cursor() {
  const Encoding::Kind kind = cursor_encoding_->kind;
  if (kind == Encoding::Kind::text || kind == Encoding::Kind::number) {
    const postgres::Charset* charset = cursor_encoding_->charset;
    if (charset == nullptr) return unescaped(cursor_field_);
    return cursor_ = charset->to_utf8(unescaped(cursor_field_));
  }
  cursor_.clear();
  encoder_.append(cursor_, *cursor_encoding_, cursor_field_);
  return std::string_view(cursor_).substr(1, cursor_.size() - 2);
}

/// The id of the transaction that wrote the row. xmin holds only its low 32 bits.
std::int64_t CopyRows::arrival() {
  const std::optional<std::int64_t> xmin = parse_integer(xmin_field_);
  return xmin ? next_transaction_ - static_cast<std::uint32_t>(next_transaction_ - *xmin) : 0;
}

std::string_view CopyRows::unescaped(std::string_view field) {
  std::size_t at = field.find('\\');
  if (at == std::string_view::npos) return field;
  field_.clear();
  for (; at != std::string_view::npos && at + 1 < field.size(); at = field.find('\\')) {
    field_.append(field.substr(0, at)).push_back(unescape(field[at + 1]));
    field.remove_prefix(at + 2);
  }
  return field_ += field;
}

}  // namespace culvert::postgres_source
