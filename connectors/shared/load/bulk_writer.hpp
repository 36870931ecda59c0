#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "connectors/shared/normalize/row_batch.hpp"
#include "protocol/table_layout.hpp"

namespace culvert {

/// Starts the name of every staging table.
inline constexpr std::string_view staging_prefix = "_airbyte_tmp_";
/// Starts the comment of a staging table, which tells it from other tools'. The run's id follows.
inline constexpr std::string_view staging_mark = "Culvert staging of run ";

struct StagingTable {
  TableName name;
  std::vector<Column> columns;
  bool adoptable = false;  ///< It will be renamed into place, so it must survive a crash.
};

/// Gives the next batch, which is valid until the next call, or null from the end on. It may wait
/// for the source, and throws if the run is abandoned.
using NextBatch = std::function<const RowBatch*()>;

/// The fastest way to fill a staging table. It is called from a thread of its own, while no one
/// else uses its connection.
///
/// After a failure the connection must still be usable, if the server is. An Error of the kind
/// `data` says that the database refused the table or one of its rows.
class BulkWriter {
 public:
  virtual ~BulkWriter() = default;

  /// How many bytes of batches it wants in one load, and how many may wait for it.
  struct Appetite {
    /// A database may report a refused row only when the load ends.
    std::size_t load_bytes = std::size_t{64} << 20;
    /// Enough to ride out a database's pauses; more would only cost memory.
    std::size_t queue_bytes = std::size_t{4} << 20;
  };
  virtual Appetite appetite() const { return {}; }

  virtual void create(const StagingTable& table) = 0;
  /// Adds all the batches, of which there is at least one, and makes them visible to the Session.
  /// It must fail rather than change or skip a value. A table may be loaded many times, and
  /// by several writers at once.
  virtual void load(const StagingTable& table, const NextBatch& next) = 0;
  /// Runs and commits a statement that fills or indexes a staging table.
  virtual void execute(const std::string& sql) = 0;
};

}  // namespace culvert
