#include "connectors/mysql/source/binlog/events.hpp"

#include <algorithm>
#include <array>

#include <zlib.h>

#include "connectors/mysql/source/binlog/byte_reader.hpp"
#include "connectors/mysql/source/binlog/compression.hpp"

namespace culvert::mysql_source::binlog {
namespace {

enum class Type : std::uint8_t {
  query = 2,
  rotate = 4,
  format_description = 15,
  xid = 16,
  execute_load = 18,
  table_map = 19,
  incident = 26,
  heartbeat = 27,
  gtid = 33,
  anonymous_gtid = 34,
  xa_prepare = 38,
  payload = 40,
  long_heartbeat = 41,
  tagged_gtid = 42,
  mariadb_gtid = 162,
  compressed_query = 165,
};

/// They mark places, or go with a Query that says more.
constexpr auto idle_types =
    std::to_array<int>({3, 5, 9, 11, 13, 14, 17, 27, 28, 29, 35, 36, 37, 41, 160, 161, 163, 164});

struct RowsType {
  int number;
  RowChanges::Kind kind;
  bool has_extras;
  bool is_compressed;
};

constexpr auto rows_types = [] {
  using enum RowChanges::Kind;
  return std::to_array<RowsType>({{23, insert, false, false},
                                  {24, update, false, false},
                                  {25, remove, false, false},
                                  {30, insert, true, false},
                                  {31, update, true, false},
                                  {32, remove, true, false},
                                  {39, patch, true, false},
                                  {166, insert, false, true},
                                  {167, update, false, true},
                                  {168, remove, false, true},
                                  {169, insert, true, true},
                                  {170, update, true, true},
                                  {171, remove, true, true}});
}();

constexpr std::size_t header_bytes = 19;
constexpr std::size_t checksum_bytes = 4;
constexpr std::size_t table_number_bytes = 6;

struct Header {
  explicit Header(ByteReader& reader)
      : seconds(static_cast<std::int64_t>(reader.little(4))),
        type(static_cast<Type>(reader.byte())),
        server(static_cast<std::uint32_t>(reader.little(4))),
        size(reader.little(4)),
        end(reader.little(4)),
        flags(reader.little(2)) {}

  bool uses_temporary_table() const { return (flags & 0x04) != 0; }
  /// The server makes up others as it sends the log.
  bool is_in_file() const {
    return (flags & 0x20) == 0 && type != Type::heartbeat && type != Type::long_heartbeat;
  }
  bool is_ignorable() const { return (flags & 0x80) != 0; }

  std::int64_t seconds;
  Type type;
  std::uint32_t server;
  std::uint64_t size;
  std::uint64_t end;  ///< The low 32 bits of an offset, or 0.
  std::uint64_t flags;
};

bool ends_in_checksum(std::string_view packet) {
  if (packet.size() < header_bytes + checksum_bytes) return false;
  const std::size_t size = packet.size() - checksum_bytes;
  return ByteReader(packet.substr(size)).little(checksum_bytes) ==
         crc32_z(0, reinterpret_cast<const Bytef*>(packet.data()), size);
}

GroupStart read_group_start(const Header& header, ByteReader body, std::uint64_t offset) {
  GroupStart start{offset, header.seconds * 1'000'000};
  if (header.type == Type::mariadb_gtid) {
    const std::uint64_t number = body.little(8);
    start.gtid = {std::to_string(body.little(4)), number, header.server};
    const std::uint8_t flags = body.byte();
    start.is_transaction = (flags & 0x01) == 0;
    start.is_xa = (flags & 0x40) != 0;
  } else if (header.type != Type::tagged_gtid) {
    body.take(1);
    const std::string_view uuid = body.take(16);
    const std::uint64_t number = body.little(8);
    if (header.type == Type::gtid) start.gtid = {spell_uuid(uuid), number};
    constexpr std::size_t logical_clock_bytes = 17;
    constexpr std::size_t time_bytes = 7;
    if (body.rest().size() < logical_clock_bytes + time_bytes) return start;
    body.take(logical_clock_bytes);
    start.micros = static_cast<std::int64_t>(body.little(time_bytes) & ((1ULL << 55) - 1));
  }
  return start;
}

/// The settings that we need come first, and each of the others has a size of its own.
void read_session(ByteReader settings, Query& query) {
  enum Setting : std::uint8_t { flags = 0, sql_mode = 1, increment = 3, charsets = 4, catalog = 6 };
  while (!settings.empty()) {
    const std::uint8_t setting = settings.byte();
    if (setting == flags || setting == increment) {
      settings.take(4);
    } else if (setting == catalog) {
      settings.take(settings.byte());
    } else if (setting == sql_mode) {
      const std::uint64_t mode = settings.little(8);
      query.quoting = {.ansi_quotes = (mode & 4) != 0, .backslash_escapes = (mode >> 20 & 1) == 0};
    } else {
      if (setting == charsets) query.collation = settings.little(2);
      return;
    }
  }
}

Query read_query(const Header& header, ByteReader body) {
  Query query{.uses_temporary_table = header.uses_temporary_table()};
  body.take(8);  // The session's number, and the statement's duration.
  const std::size_t database_size = body.byte();
  body.take(2);
  const std::uint64_t settings_size = body.little(2);
  if (header.type == Type::execute_load) body.take(13);
  read_session(ByteReader(body.take(settings_size)), query);
  query.database = body.take(database_size + 1).substr(0, database_size);
  query.text =
      header.type == Type::compressed_query ? inflate_value(body.rest()) : std::string(body.rest());
  return query;
}

TableMap read_table_map(ByteReader body) {
  const auto take_name = [&] {
    const std::size_t size = body.byte();
    return body.take(size + 1).substr(0, size);
  };
  TableMap map{.number = body.little(table_number_bytes)};
  body.take(2);
  map.table.space = take_name();
  map.table.name = take_name();
  map.types = body.take(body.packed());
  map.metadata = body.take(body.packed());
  return map;
}

void read_rows(const RowsType& type, ByteReader body, const Decoder::Handler& handle) {
  using Kind = RowChanges::Kind;
  RowChanges rows{type.kind, body.little(table_number_bytes), (body.little(2) & 0x02) == 0};
  if (type.has_extras) body.take(body.little(2) - 2);
  const std::uint64_t width = body.packed();
  const std::uint64_t bitmap_bytes = width / 8 + (width % 8 != 0 ? 1 : 0);
  if (type.kind != Kind::insert) rows.old_columns = body.take(bitmap_bytes);
  if (type.kind != Kind::remove) rows.new_columns = body.take(bitmap_bytes);
  const std::string inflated = type.is_compressed ? inflate_value(body.rest()) : "";
  rows.images = type.is_compressed ? inflated : body.rest();
  Event event = std::move(rows);
  handle(event);
}

/// Of the kinds that a compressed transaction can hold too.
void read_content(const Header& header, ByteReader body, const Decoder::Handler& handle) {
  const int number = static_cast<int>(header.type);
  if (const auto* rows = std::ranges::find(rows_types, number, &RowsType::number);
      rows != rows_types.end())
    return read_rows(*rows, body, handle);
  Event event;
  switch (header.type) {
    case Type::query:
    case Type::execute_load:
    case Type::compressed_query: event = read_query(header, body); break;
    case Type::table_map: event = read_table_map(body); break;
    case Type::xid: event = Commit(); break;
    case Type::xa_prepare: event = Prepare{body.byte() != 0}; break;
    case Type::incident: event = Gap{"the server has marked a gap in its log"}; break;
    default:
      if (header.is_ignorable() || std::ranges::count(idle_types, number) > 0) return;
      event = Gap{fmt::format("the log has an event of the unknown type {}", number)};
  }
  handle(event);
}

void read_payload(ByteReader body, const Decoder::Handler& handle) {
  constexpr std::uint64_t compression_field = 2;
  constexpr std::uint64_t zstd = 0;
  std::optional<ZstdReader> unpacker;
  bool is_compressed = false;
  while (const std::uint64_t field = body.packed()) {
    ByteReader value(body.take(body.packed()));
    if (field == compression_field) is_compressed = value.packed() == zstd;
  }
  if (is_compressed) unpacker.emplace(body.rest());
  std::string bytes;
  const auto read = [&](std::uint64_t count) {
    if (!unpacker) return ByteReader(body.take(std::min<std::uint64_t>(count, body.rest().size())));
    unpacker->read(bytes.erase(), count);
    return ByteReader(bytes);
  };
  for (ByteReader start = read(header_bytes); !start.empty(); start = read(header_bytes)) {
    const Header header(start);
    const std::uint64_t size = header.size - header_bytes;
    read_content(header, ByteReader(read(size).take(size)), handle);
  }
}

}  // namespace

void Decoder::decode(std::string_view packet, const Handler& handle) {
  ByteReader body(packet);
  const Header header(body);
  if (header.type == Type::format_description) {
    // It ends in the kind of the file's checksums, and its own.
    body.take(body.rest().size() - 1 - checksum_bytes);
    has_checksums_ = body.byte() != 0;
    Event start = FileStart{file_, offset_, header.seconds};
    return handle(start);
  }
  // The name of a file comes before its description.
  if (header.type == Type::rotate || has_checksums_) {
    if (ends_in_checksum(packet)) {
      body = ByteReader(body.take(body.rest().size() - checksum_bytes));
    } else if (header.type != Type::rotate && header.is_in_file()) {
      throw damage_error("an event does not match its checksum");
    }
  }
  if (header.type == Type::rotate) {
    offset_ = body.little(8);
    file_ = body.rest();
    return;
  }
  if (header.end != 0 && header.is_in_file()) advance_to(header.end);

  if (header.type == Type::payload) return read_payload(body, handle);
  constexpr std::array starts{Type::gtid, Type::anonymous_gtid, Type::tagged_gtid,
                              Type::mariadb_gtid};
  if (std::ranges::count(starts, header.type) == 0) return read_content(header, body, handle);
  Event start = read_group_start(header, body, offset_ - header.size);
  handle(start);
}

/// One large transaction can take a file beyond 4 GB.
void Decoder::advance_to(std::uint64_t low_bits) {
  offset_ += static_cast<std::uint32_t>(low_bits - offset_);
}

}  // namespace culvert::mysql_source::binlog
