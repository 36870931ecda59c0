#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

namespace culvert::postgres {

/// Converts between UTF-8 and one of PostgreSQL's encodings. Text that does not fit stays as it is,
/// and the destination then reports it.
class Charset {
 public:
  /// `name` is as pg_encoding_to_char() spells it. Throws a configuration Error if it is unknown.
  explicit Charset(std::string name);

  const std::string& name() const { return name_; }
  std::string to_utf8(std::string_view text) const;
  std::string from_utf8(std::string_view text) const;

 private:
  using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

  Converter open(const std::string& to, const std::string& from) const;

  std::string name_;
  Converter decoder_;
  Converter encoder_;
};

}  // namespace culvert::postgres
