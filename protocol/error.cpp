#include "protocol/error.hpp"

#include <cerrno>
#include <system_error>

#include "protocol/enum_names.hpp"

namespace culvert {
namespace {

constexpr EnumNames<ErrorKind, 7> error_kinds{
    {"configuration", "transient", "data", "protocol", "locked", "commit_unknown", "system"}};

}  // namespace

std::string_view to_string(ErrorKind kind) { return error_kinds[kind]; }

std::optional<ErrorKind> parse_error_kind(std::string_view name) { return error_kinds.find(name); }

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  return {ErrorKind::system, "{}", exception.what()};
}

Error errno_error(std::string_view action, ErrorKind kind) {
  return {kind, "{}: {}", action, std::generic_category().message(errno)};
}

}  // namespace culvert
