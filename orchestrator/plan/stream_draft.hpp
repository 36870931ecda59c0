#pragma once

#include <string>
#include <vector>

#include "orchestrator/plan/stream_plan.hpp"

namespace culvert::orchestrator {

/// A stream while it is being planned: what was asked for, and what is settled so far.
class StreamDraft {
 public:
  StreamDraft(const SelectedStream& selected, const PlanContext& context,
              std::vector<Warning>& warnings)
      : selected_(selected),
        stream_(*selected.stream),
        settings_(selected.settings),
        context_(context),
        warnings_(warnings),
        record_(parse_schema(stream_.json_schema)),
        write_(settings_.write.value_or(WriteMode::overwrite)) {}

 protected:
  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    throw entry_error(*selected_.entries.back(),
                      fmt::format("stream '{}': {}", stream_.id.label(),
                                  fmt::format(format, std::forward<Args>(args)...)));
  }

  template <typename... Args>
  void warn_of_ignored(fmt::format_string<Args...> format, Args&&... args) {
    warnings_.push_back(Warning::about(stream_.id, WarningCode::setting_ignored,
                                       fmt::format(format, std::forward<Args>(args)...)));
  }

  /// A setting as this user would write it.
  std::string spelling(std::string_view setting) const {
    return context_.connection.from_command_line ? fmt::format("--{}", setting)
                                                 : fmt::format("`{}:`", setting);
  }

  bool keyed() const { return result_.destination_sync_mode == DestinationSyncMode::append_dedup; }

  const SelectedStream& selected_;
  const Stream& stream_;
  const StreamSettings& settings_;
  const PlanContext& context_;
  std::vector<Warning>& warnings_;
  Field record_;
  WriteMode write_;
  ConfiguredStream result_;
};

}  // namespace culvert::orchestrator
