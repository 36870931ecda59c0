#include "orchestrator/operations/earlier_runs.hpp"

#include <algorithm>
#include <cctype>

#include "orchestrator/plan/placement.hpp"
#include "orchestrator/run/state_keeper.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// Whether the stream's rows are in the table that `name` stands for. A destination may change the
/// name's case and punctuation, and replace the end of a long one.
bool is_stored_in(const Inspection::Stream& stream, const std::string& name) {
  constexpr std::size_t compared_bytes = 48;
  const auto essence = [](const std::string& text) {
    std::string kept = fold_case(text).substr(0, compared_bytes);
    std::erase_if(kept, [](unsigned char c) { return std::isalnum(c) == 0; });
    return kept;
  };
  return std::ranges::any_of(stream.layouts(), [&](const TableLayout& table) {
    const std::string own = essence(table.name.name);
    if (table.role == TableRole::final) return own == essence(name);
    return table.role == TableRole::raw && own.ends_with(essence(name));
  });
}

/// The source must see its own names, and no column whose type or values did not come from it.
void undo_shape(Inspection::Stream& stream, const StreamSettings& settings) {
  const Derivation derivation = FieldChoice::from_json(stream.fields).derivation;
  stream.cursor = derivation.source_path(stream.cursor);
  std::vector<TableLayout> tables = stream.layouts();
  stream.tables = Json::array();
  for (TableLayout& table : tables) {
    const FieldPath stored = std::exchange(table.path, derivation.source_path(table.path));
    for (Column& column : table.columns) {
      FieldPath path = stored;
      path.insert(path.end(), column.field.begin(), column.field.end());
      path = derivation.source_path(path);
      const bool is_own =
          !table.is_users && path.size() == table.path.size() + column.field.size() &&
          !settings.add.contains(dotted(path)) && !settings.types.contains(dotted(path)) &&
          (path != FieldPath{std::string(cdc_deleted_at)} ||
           (settings.filter.is_null() && !settings.soft_deletes));
      column.field =
          is_own ? FieldPath(path.begin() + std::ssize(table.path), path.end()) : FieldPath();
    }
    std::erase_if(table.columns, [](const Column& column) {
      return column.part == Part::field && column.field.empty();
    });
    stream.tables.push_back(table.to_json());
  }
}

}  // namespace

Inspection inspect_connection(Pipeline& pipeline) {
  return make_state_keeper(pipeline)->inspect({.options = pipeline.connection().run_options()});
}

std::optional<Inspection> stored_for_discovery(Pipeline& pipeline, const SyncOptions& options) {
  pipeline.source().prepare();
  if (!Capabilities::from_spec(pipeline.source().spec()).rediscover) return std::nullopt;
  Inspection stored = inspect_connection(pipeline);
  const bool has_tables = Capabilities::from_spec(pipeline.destination().spec()).state;
  for (Inspection::Stream& stream : stored.streams) {
    const StreamSettings settings = settings_for(pipeline.connection(), stream.id);
    const StreamOptions place = placement_of(stream.id, settings);
    if (is_stored_in(stream, place.table.empty() ? stream.id.name : place.table)) {
      undo_shape(stream, settings);
    } else {
      stream.tables = {};
    }
    stream.takes_any_name = !place.table.empty() && !place.table_is_derived;
    if (options.full_refresh || options.limit || options.is_backfill() ||
        settings.read.value_or(ReadMode::full_refresh) == ReadMode::full_refresh ||
        (has_tables && stream.tables.is_null())) {
      stored.state.streams.erase(stream.id);
    }
  }
  std::erase_if(stored.streams,
                [](const Inspection::Stream& stream) { return stream.tables.is_null(); });
  return stored;
}

}  // namespace culvert::orchestrator
