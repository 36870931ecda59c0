// The decoder accepts packets or throws a protocol Error, and each value that it accepts becomes
// JSON as any type that suits it. The input is packets, each after a byte with its length.

#include <cstdlib>

#include "connectors/mysql/source/binlog/events.hpp"
#include "connectors/mysql/source/binlog/row_images.hpp"
#include "connectors/mysql/source/binlog/statement.hpp"
#include "connectors/mysql/source/values.hpp"
#include "protocol/json_scanner.hpp"

namespace {

using namespace culvert;
using namespace culvert::mysql_source;

std::vector<ColumnType> every_type() {
  std::vector<ColumnType> types;
  for (const char* declared : {"tinyint",
                               "mediumint unsigned",
                               "int",
                               "bigint",
                               "year",
                               "float",
                               "double",
                               "decimal(9,2)",
                               "decimal(65,30)",
                               "bit(1)",
                               "bit(64)",
                               "date",
                               "time(3)",
                               "datetime",
                               "timestamp(6)",
                               "text",
                               "binary(4)",
                               "point",
                               "json",
                               "enum('a','b')",
                               "set('a','b')",
                               "uuid",
                               "inet6"})
    types.push_back(ColumnType::parse(declared, ""));
  return types;
}

void encode(const binlog::WireColumn& column, const binlog::Cell& cell) {
  static const std::vector<ColumnType> types = every_type();
  for (const ColumnType& type : types) {
    if (cell.kind != binlog::Cell::Kind::value || !column.suits(type)) continue;
    std::string scratch;
    std::string json;
    append_value(json, type, binlog::spell_cell(column, type, cell.bytes, scratch));
    try {
      scan_json(json);
    } catch (const Error&) {
      std::abort();
    }
  }
}

void read_rows(const binlog::RowChanges& changes, const std::vector<binlog::WireColumn>& columns) {
  for (binlog::RowImages rows(changes, columns); rows.next();) {
    for (const auto* row : {&rows.old_row(), &rows.new_row()}) {
      for (std::size_t i = 0; i < row->size(); ++i) encode(columns[i], (*row)[i]);
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  binlog::Decoder decoder;
  binlog::GtidSet gtids;
  std::vector<binlog::WireColumn> columns;
  const auto handle = [&](const binlog::Event& event) {
    if (const auto* map = std::get_if<binlog::TableMap>(&event)) columns = binlog::columns_of(*map);
    if (const auto* rows = std::get_if<binlog::RowChanges>(&event)) read_rows(*rows, columns);
    if (const auto* query = std::get_if<binlog::Query>(&event)) binlog::Statement::parse(*query);
    if (const auto* start = std::get_if<binlog::GroupStart>(&event);
        start != nullptr && start->gtid)
      gtids.add(*start->gtid);
  };
  try {
    binlog::ByteReader input({reinterpret_cast<const char*>(data), size});
    while (!input.empty()) decoder.decode(input.take(input.byte()), handle);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::protocol) std::abort();
  }
  if (!binlog::GtidSet::parse(gtids.text())) std::abort();
  return 0;
}
