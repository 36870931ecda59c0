#include "orchestrator/plan/placement.hpp"

#include "orchestrator/transform/snake_case.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::string fill(std::string_view setting, std::string_view pattern, const StreamId& names) {
  std::string text;
  while (true) {
    const std::size_t open = pattern.find('{');
    const std::size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) return text.append(pattern);
    const std::string_view placeholder = pattern.substr(open, close + 1 - open);
    if (placeholder != "{stream}" && placeholder != "{namespace}") {
      throw Error(ErrorKind::configuration,
                  "`{}:` has the unknown placeholder {}. There are {{stream}} and {{namespace}}",
                  setting, abbreviated(placeholder));
    }
    const std::string& name = placeholder == "{stream}" ? names.name : names.space;
    if (name.empty()) {
      throw Error(ErrorKind::configuration,
                  "it has no namespace to put into `{0}:`. Give it a `{0}:` without one", setting);
    }
    text.append(pattern.substr(0, open)).append(name);
    pattern.remove_prefix(close + 1);
  }
}

}  // namespace

StreamOptions placement_of(const StreamId& stream, const StreamSettings& settings) {
  const StreamId names = settings.snake_case.value_or(false)
                             ? StreamId{snake_case(stream.name), snake_case(stream.space)}
                             : stream;
  const std::string pattern = settings.table.value_or(names.name == stream.name ? "" : "{stream}");
  StreamOptions options{.table = fill("table", pattern, names),
                        .schema = fill("schema", settings.schema.value_or(""), names)};
  options.table_is_derived = options.table != pattern;
  return options;
}

}  // namespace culvert::orchestrator
