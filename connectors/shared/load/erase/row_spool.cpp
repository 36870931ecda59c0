#include "connectors/shared/load/erase/row_spool.hpp"

#include <unistd.h>

#include "connectors/shared/load/work_table.hpp"
#include "protocol/line_buffer.hpp"

namespace culvert {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
/// Some drivers look each parameter up among all the others.
constexpr std::size_t max_parameters = 500;

}  // namespace

void RowSpool::add(const SqlRow& row) {
  Json values = Json::array();
  for (const SqlValue& value : row) values.push_back(value);
  (unwritten_ += values.dump()) += '\n';
  ++rows_;
  if (unwritten_.size() >= chunk_bytes) flush();
}

void RowSpool::flush() {
  write_all(file_.get(), unwritten_, nameless_file_label);
  unwritten_.clear();
}

std::string RowSpool::into_work_table(Warehouse& warehouse, const std::vector<Column>& more) {
  const Dialect& dialect = warehouse.dialect();
  std::string table = make_work_table(warehouse, "_airbyte_erasure",
                                      more.empty() ? "" : ", " + dialect.column_definitions(more));
  std::vector<Column> columns{Column::own(Part::unique_key), Column::own(Part::ab_id)};
  columns.insert(columns.end(), more.begin(), more.end());

  std::vector<std::string> tuples;
  SqlRow parameters;
  std::size_t bytes = 0;
  const auto insert = [&] {
    if (!tuples.empty())
      warehouse.execute("INSERT INTO " + table + " VALUES " + join(tuples, ", "), parameters);
    tuples.clear();
    parameters.clear();
    bytes = 0;
  };
  const auto add_tuple = [&](const Json& values) {
    std::vector<std::string> marks;
    for (const Json& value : values.items()) {
      parameters.push_back(value.optional_text());
      marks.push_back(
          dialect.parameter(static_cast<int>(parameters.size()), columns[marks.size()]));
    }
    tuples.push_back("(" + join(marks, ", ") + ")");
  };

  flush();
  ::lseek(file_.get(), 0, SEEK_SET);
  LineBuffer lines;
  while (const std::size_t count = read_some(file_.get(), lines.space(), nameless_file_label)) {
    lines.filled(count);
    while (const auto line = lines.next_line()) {
      add_tuple(Json::parse(*line));
      bytes += line->size();
      if (parameters.size() >= max_parameters || bytes >= chunk_bytes) insert();
    }
  }
  insert();
  warehouse.analyze(table, "unique_key, ab_id");
  return table;
}

}  // namespace culvert
