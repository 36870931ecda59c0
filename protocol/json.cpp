#include "protocol/json.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"

namespace culvert {

Json::Json() noexcept = default;
Json::Json(JsonKind kind, std::string text) : kind_(kind), text_(std::move(text)) {}
Json::Json(bool value) : Json(JsonKind::boolean, value ? "true" : "false") {}
Json::Json(std::string value) : Json(JsonKind::string, std::move(value)) {}
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(std::string(value)) {}
Json::Json(const std::vector<std::string>& values)
    : kind_(JsonKind::array), items_(values.begin(), values.end()) {}

Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::object(std::initializer_list<Member> members) {
  Json result(JsonKind::object, "");
  result.members_.assign(members);
  return result;
}

Json Json::array(std::initializer_list<Json> items) {
  Json result(JsonKind::array, "");
  result.items_.assign(items);
  return result;
}

Json Json::number(std::string digits) { return {JsonKind::number, std::move(digits)}; }

std::optional<std::string> Json::optional_text() const {
  return is_null() ? std::nullopt : std::optional(text_);
}

std::vector<std::string> Json::texts() const {
  std::vector<std::string> result;
  for (const Json& item : items_) result.push_back(item.text_);
  return result;
}

bool Json::boolean(bool fallback) const { return is_boolean() ? text_ == "true" : fallback; }

std::optional<std::int64_t> Json::integer() const {
  std::string plain;
  if (!is_number() || !append_plain_decimal(plain, text_)) return std::nullopt;
  return parse_integer(std::string_view(plain).substr(0, plain.find('.')));
}

const Json* Json::find(std::string_view key) const {
  // Of repeated keys the last counts, as in most parsers.
  for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
    if (member->first == key) return &member->second;
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json absent;
  const Json* found = find(key);
  return found != nullptr ? *found : absent;
}

bool Json::contains(std::string_view key) const { return find(key) != nullptr; }

Json& Json::at(std::string_view key) {
  if (!is_object()) *this = object();
  if (const Json* found = find(key)) return const_cast<Json&>(*found);
  return members_.emplace_back(key, Json()).second;
}

Json& Json::set(std::string_view key, Json value) {
  at(key) = std::move(value);
  return *this;
}

void Json::merge(const Json& other) {
  for (const auto& [key, value] : other.members_) set(key, value);
}

void Json::erase(std::string_view key) {
  std::erase_if(members_, [&](const Member& member) { return member.first == key; });
}

void Json::push_back(Json item) {
  if (!is_array()) *this = array();
  items_.push_back(std::move(item));
}

bool Json::operator==(const Json& other) const {
  if (kind_ != other.kind_) return false;
  if (is_array()) return items_ == other.items_;
  if (is_object()) {
    return members_.size() == other.members_.size() &&
           std::ranges::all_of(members_, [&](const Member& member) {
             const Json* found = other.find(member.first);
             return found != nullptr && *found == member.second;
           });
  }
  if (text_ == other.text_) return true;
  std::string mine;
  std::string theirs;
  return is_number() && append_plain_decimal(mine, text_) &&
         append_plain_decimal(theirs, other.text_) && mine == theirs;
}

}  // namespace culvert
