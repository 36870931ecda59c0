#include "orchestrator/cli/metrics.hpp"

#include <array>

#include <fmt/format.h>

#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

using Value = std::optional<double>;

struct Gauge {
  const char* name;
  const char* help;
  Value (*value)(const Health&);
};

Value count(std::optional<std::int64_t> number) {
  return number ? Value(static_cast<double>(*number)) : Value();
}
Value seconds(std::optional<std::int64_t> millis) {
  return millis ? Value(static_cast<double>(*millis) / 1000) : Value();
}

constexpr std::array<Gauge, 9> gauges{{
    {"failed", "1 if the last sync failed or the file is invalid.",
     [](const Health& h) { return count(h.has_failed()); }},
    {"stale", "1 if no sync has succeeded within stale_after.",
     [](const Health& h) { return count(h.is_stale); }},
    {"running", "1 while a sync is under way.",
     [](const Health& h) { return count(h.is_running); }},
    {"last_run_timestamp_seconds", "When the last sync started.",
     [](const Health& h) { return h.last_run ? seconds(h.last_run->started_at_millis) : Value(); }},
    {"last_success_timestamp_seconds", "When the last successful sync ended.",
     [](const Health& h) {
       return h.last_success ? seconds(h.last_success->ended_at_millis()) : Value();
     }},
    {"last_run_duration_seconds", "How long the last sync took.",
     [](const Health& h) { return h.last_run ? seconds(h.last_run->duration_millis) : Value(); }},
    {"last_run_rows", "How many records the last sync read.",
     [](const Health& h) { return count(h.rows()); }},
    {"last_run_warnings", "How many warnings the last sync had.",
     [](const Health& h) {
       return h.last_run ? count(std::ssize(h.last_run->report["warnings"].items())) : Value();
     }},
    {"retained_log_bytes", "The log that the replication slot kept when a sync last looked.",
     [](const Health& h) { return count(h.retained_log_bytes()); }},
}};

std::string label(const std::string& text) {
  std::string valid;
  append_storable_text(valid, text);
  return replace_all(replace_all(replace_all(valid, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
}

}  // namespace

std::string metrics_of(const std::vector<Health>& connections) {
  std::string text;
  for (const Gauge& gauge : gauges) {
    text +=
        fmt::format("# HELP culvert_{0} {1}\n# TYPE culvert_{0} gauge\n", gauge.name, gauge.help);
    for (const Health& health : connections) {
      const Value value = gauge.value(health);
      if (!value) continue;
      text += fmt::format("culvert_{}{{connection=\"{}\",file=\"{}\"}} {}\n", gauge.name,
                          label(health.name), label(health.file), *value);
    }
  }
  return text;
}

}  // namespace culvert::orchestrator
