#pragma once

#include <set>
#include <string>
#include <string_view>

#include "connectors/shared/normalize/database_traits.hpp"
#include "protocol/text.hpp"

namespace culvert {

/// Lower case, with "_" for whatever is not a letter or a digit.
std::string table_name_for(std::string_view name, const DatabaseTraits& database);

/// Lower case if `field` has only ASCII letters, digits and "_"; otherwise as it is, but for
/// characters that the database forbids.
std::string column_name_for(std::string_view field, const DatabaseTraits& database);

/// `name`, or if that is too long, its start and a suffix that stands for the whole.
std::string shortened(std::string_view name, std::size_t max_bytes);

/// Hands out names that fit a database's limit and differ even when case is ignored.
class NamePool {
 public:
  explicit NamePool(const DatabaseTraits& database)
      : max_bytes_(database.max_name_bytes),
        fold_(database.narrow_names ? fold_case : ascii_lower) {}

  void reserve(std::string_view name);
  bool is_taken(std::string_view name) const;
  /// `wanted` if it is free and fits. Otherwise it gets a suffix that depends only on `identity`,
  /// so that the same thing gets the same name in every database.
  std::string take(std::string_view wanted, std::string_view identity);

 private:
  std::size_t max_bytes_;
  std::string (*fold_)(std::string_view);
  std::set<std::string> taken_;
};

}  // namespace culvert
