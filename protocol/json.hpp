#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace culvert {

enum class JsonKind : std::uint8_t { null, boolean, number, string, array, object };

/// A JSON document, for everything but record data (see json_scanner.hpp). Objects keep their
/// order and numbers their digits. Reading never throws: what is absent, or of another kind,
/// reads as null or empty, because connectors omit fields and send nulls alike.
class Json {
 public:
  using Member = std::pair<std::string, Json>;

  Json() noexcept;
  Json(bool value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  Json(const std::vector<std::string>& values);
  template <std::integral Integer>
  Json(Integer value) : Json(JsonKind::number, std::to_string(value)) {}
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json object(std::initializer_list<Member> members = {});
  static Json array(std::initializer_list<Json> items = {});
  /// `digits` must be a JSON number.
  static Json number(std::string digits);

  /// Throws a protocol Error with the offset of the fault.
  static Json parse(std::string_view text);
  static std::optional<Json> try_parse(std::string_view text);
  std::string dump() const;
  std::string pretty() const;

  JsonKind kind() const { return kind_; }
  bool is_null() const { return kind_ == JsonKind::null; }
  bool is_boolean() const { return kind_ == JsonKind::boolean; }
  bool is_number() const { return kind_ == JsonKind::number; }
  bool is_string() const { return kind_ == JsonKind::string; }
  bool is_array() const { return kind_ == JsonKind::array; }
  bool is_object() const { return kind_ == JsonKind::object; }

  /// A string's value, a number's digits, "true" or "false"; otherwise empty.
  const std::string& text() const { return text_; }
  std::optional<std::string> optional_text() const;
  /// The texts of an array's items.
  std::vector<std::string> texts() const;
  bool boolean(bool fallback = false) const;
  /// A number without its fraction, if that fits.
  std::optional<std::int64_t> integer() const;

  const std::vector<Json>& items() const { return items_; }
  std::vector<Json>& items() { return items_; }
  const std::vector<Member>& members() const { return members_; }
  std::vector<Member>& members() { return members_; }

  const Json& operator[](std::string_view key) const;
  bool contains(std::string_view key) const;
  /// The member, added as null if absent. A value that is no object becomes one.
  Json& at(std::string_view key);
  /// Sets a member as `at` does, and returns this object.
  Json& set(std::string_view key, Json value);
  /// Sets every top-level member of `other`.
  void merge(const Json& other);
  void erase(std::string_view key);
  /// A value that is no array becomes one.
  void push_back(Json item);

  /// Equality of meaning: the order of members and the spelling of numbers do not count.
  bool operator==(const Json& other) const;

 private:
  Json(JsonKind kind, std::string text);
  const Json* find(std::string_view key) const;

  JsonKind kind_ = JsonKind::null;
  std::string text_;
  std::vector<Json> items_;
  std::vector<Member> members_;
};

}  // namespace culvert
