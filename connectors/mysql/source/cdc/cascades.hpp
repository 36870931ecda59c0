// InnoDB carries out a foreign key's CASCADE or SET NULL by itself, and the log shows only the
// change that set it off.

#pragma once

#include <set>

#include "connectors/mysql/source/binlog/row_images.hpp"
#include "connectors/mysql/source/cdc/log_server.hpp"

namespace culvert::mysql_source::cdc {

/// A kind of change to `parent` that can reach another table through foreign keys.
struct Cascade {
  StreamId parent;
  bool is_delete = false;
  std::vector<std::size_t> columns = {};  ///< Otherwise it is an update of one of these, by place.
  bool is_versioned = false;              ///< The log has the parent's deletes as updates.

  bool is_set_off_by(const binlog::RowChanges& changes, const binlog::TableMap& map) const;
};

inline constexpr std::string_view cascade_advice =
    "the log omits what a foreign key's CASCADE or SET NULL does (the application can change those "
    "rows itself, under RESTRICT)";

class ForeignKeys {
 public:
  ForeignKeys(Connection& connection, const LogSettings& settings);

  /// Those that can change `table` unseen. Throws a configuration Error if the user may not look at
  /// a table on the way.
  std::vector<Cascade> cascades_into(const StreamId& table);

 private:
  struct Key {
    enum class Action { none, cascade, set };

    std::vector<std::string> columns;  ///< In lower case, as are the parent's.
    StreamId parent;
    std::vector<std::string> parent_columns;
    Action on_delete = Action::none;
    Action on_update = Action::none;
  };

  struct Definition {
    std::vector<std::string> columns;
    std::vector<Key> keys;
    bool is_versioned = false;
  };

  static Definition parse_definition(const std::string& sql, const std::string& database);
  const Definition& definition_of(const StreamId& table);
  /// With no columns, for deletes.
  void trace(const StreamId& parent, const std::vector<std::string>& columns);

  Connection& connection_;
  bool log_has_cascades_;
  std::map<StreamId, Definition> definitions_;
  std::set<std::pair<StreamId, std::vector<std::string>>> traced_;
};

}  // namespace culvert::mysql_source::cdc
