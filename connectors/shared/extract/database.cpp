#include "connectors/shared/extract/database.hpp"

#include <fmt/format.h>

namespace culvert::extract {

std::string CursorRange::clauses(std::string_view cursor_sql, std::string_view value_sql,
                                 std::string_view lower_sql) const {
  if (kind == Kind::behind) {
    return fmt::format(" WHERE {0} >= {1} AND {0} < {2}", cursor_sql, lower_sql, value_sql);
  }
  if (kind == Kind::last) {
    return fmt::format(" WHERE {0} IS NOT NULL ORDER BY {0} DESC LIMIT 1", cursor_sql);
  }
  if (kind == Kind::before) return fmt::format(" WHERE {} < {}", cursor_sql, value_sql);
  if (kind == Kind::from)
    return fmt::format(" WHERE {0} >= {1} ORDER BY {0}", cursor_sql, value_sql);
  if (kind == Kind::covered) {
    return fmt::format(" WHERE ({} IS NULL{}){} LIMIT 1", cursor_sql,
                       value ? fmt::format(" OR {} <= {}", cursor_sql, value_sql) : "",
                       filled.empty() ? "" : " AND " + quote_identifier(filled) + " IS NOT NULL");
  }
  if (kind == Kind::at) {
    return value ? fmt::format(" WHERE {} = {}", cursor_sql, value_sql)
                 : fmt::format(" WHERE {} IS NULL", cursor_sql);
  }
  return value ? fmt::format(" WHERE {0} > {1} ORDER BY {0}", cursor_sql, value_sql)
               : fmt::format(" WHERE {0} IS NOT NULL ORDER BY {0}", cursor_sql);
}

std::vector<Slice> slices_between(std::string_view column, const std::vector<std::string>& bounds) {
  if (bounds.empty()) return {};
  std::vector<Slice> slices{fmt::format("{} < {}", column, bounds.front())};
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    slices.push_back(fmt::format("{0} >= {1} AND {0} < {2}", column, bounds[i - 1], bounds[i]));
  }
  slices.push_back(fmt::format("{} >= {}", column, bounds.back()));
  return slices;
}

std::string within(const RowSelection& selection, const Slice& slice, std::string clauses) {
  constexpr std::string_view where = " WHERE ";
  for (const std::string& condition :
       {slice, selection.where.empty() ? "" : enclosed(selection.where)}) {
    if (condition.empty()) continue;
    clauses = std::string(where) + condition +
              (clauses.empty() ? "" : " AND " + clauses.substr(where.size()));
  }
  return selection.limit ? fmt::format("{} LIMIT {}", clauses, *selection.limit) : clauses;
}

std::string enclosed(std::string_view sql) {
  return fmt::format("({}\n)", sql.substr(0, sql.find_last_not_of("; \t\r\n") + 1));
}

std::string describe_sql_error(std::string_view setting, const Error& error) {
  return fmt::format("its `{}` must be {} that only reads, and the database refuses it: {}",
                     setting, setting == "sql" ? "one SELECT" : "one condition", error.what());
}

}  // namespace culvert::extract
