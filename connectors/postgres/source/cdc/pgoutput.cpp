#include "connectors/postgres/source/cdc/pgoutput.hpp"

#include "protocol/error.hpp"

namespace culvert::postgres_source::pgoutput {
namespace {

[[noreturn]] void malformed(std::string_view reason) {
  throw Error(ErrorKind::protocol, "PostgreSQL sent a replication message that {}", reason);
}

class Reader {
 public:
  explicit Reader(std::string_view frame) : rest_(frame) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) malformed("ends too soon");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  char tag() { return bytes(1)[0]; }

  template <typename Integer>
  Integer integer() {
    std::uint64_t value = 0;
    for (const char byte : bytes(sizeof(Integer))) {
      value = value << 8 | static_cast<unsigned char>(byte);
    }
    return static_cast<Integer>(value);
  }

  template <typename... Fields>
  void skip() {
    bytes((sizeof(Fields) + ...));
  }

  std::string_view name() {
    const std::string_view text = bytes(rest_.find('\0'));
    skip<char>();
    return text;
  }

 private:
  std::string_view rest_;
};

using Timestamp = std::int64_t;

Layout read_layout(Reader& in) {
  Layout layout{.table = in.integer<Oid>()};
  in.name();        // The schema,
  in.name();        // the table's name
  in.skip<char>();  // and its kind of replica identity.
  for (auto count = in.integer<std::uint16_t>(); count > 0; --count) {
    Layout::Column& column = layout.columns.emplace_back();
    column.in_identity = (in.tag() & 1) != 0;
    column.name = in.name();
    column.type = in.integer<Oid>();
    in.skip<std::int32_t>();  // The type's modifier.
  }
  return layout;
}

std::span<const Value> read_row(Reader& in, std::vector<Value>& row) {
  row.clear();
  for (auto count = in.integer<std::uint16_t>(); count > 0; --count) {
    Value& value = row.emplace_back(Value{static_cast<Value::Kind>(in.tag())});
    if (value.kind == Value::Kind::text) {
      value.text = in.bytes(in.integer<std::uint32_t>());
    } else if (value.kind != Value::Kind::null && value.kind != Value::Kind::unchanged) {
      malformed("has a value of an unknown kind");
    }
  }
  return row;
}

Change read_change(Reader& in, Change::Kind kind, std::vector<Value>& old_row,
                   std::vector<Value>& new_row) {
  Change change{.kind = kind, .table = in.integer<Oid>()};
  char part = in.tag();
  if (kind != Change::Kind::insert && (part == 'K' || part == 'O')) {
    change.old_row = read_row(in, old_row);
    if (kind == Change::Kind::remove) return change;
    part = in.tag();
  }
  if (kind == Change::Kind::remove || part != 'N') malformed("lacks its row");
  change.new_row = read_row(in, new_row);
  return change;
}

Truncate read_truncate(Reader& in) {
  Truncate truncate;
  auto count = in.integer<std::uint32_t>();
  in.skip<char>();  // CASCADE and RESTART IDENTITY.
  for (; count > 0; --count) truncate.tables.push_back(in.integer<Oid>());
  return truncate;
}

}  // namespace

Message Decoder::decode(std::string_view frame) {
  Reader in(frame);
  const char frame_type = in.tag();
  if (frame_type == 'k') return Keepalive{in.integer<cdc::Lsn>()};
  if (frame_type != 'w') malformed("is of an unknown kind");
  in.skip<cdc::Lsn, cdc::Lsn, Timestamp>();

  switch (const char type = in.tag()) {
    case 'B':
      return Begin{in.integer<cdc::Lsn>(), in.integer<Timestamp>(), in.integer<std::uint32_t>()};
    case 'C': in.skip<char, cdc::Lsn>(); return Commit{in.integer<cdc::Lsn>()};
    case 'R': return read_layout(in);
    case 'I':
    case 'U':
    case 'D': return read_change(in, static_cast<Change::Kind>(type), old_row_, new_row_);
    case 'T': return read_truncate(in);
    case 'M':  // A program's own message, a transaction's origin, and the name of a type.
    case 'O':
    case 'Y': return {};
    default: malformed("is of an unknown kind");
  }
}

}  // namespace culvert::postgres_source::pgoutput
