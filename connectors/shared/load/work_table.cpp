#include "connectors/shared/load/work_table.hpp"

#include <fmt/format.h>

namespace culvert {

std::string make_work_table(Session& session, const std::string& name,
                            const std::string& more_columns) {
  const Dialect& dialect = session.dialect();
  // The name's last table may have had other columns.
  session.execute(dialect.drop_work_table(name), {});
  const std::string columns =
      fmt::format("unique_key {}, ab_id {}{}", dialect.column_type(Column::own(Part::unique_key)),
                  dialect.column_type(Column::own(Part::ab_id)), more_columns);
  for (const std::string& step : dialect.prepare_work_table(name, columns))
    session.execute(step, {});
  return dialect.work_table(name);
}

}  // namespace culvert
