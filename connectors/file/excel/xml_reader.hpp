#pragma once

#include <expat.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "connectors/file/bytes/byte_source.hpp"
#include "protocol/error.hpp"

namespace culvert::file {

/// An element that has just opened. Names are without their namespace's prefix.
struct XmlElement {
  std::string_view name;
  const char** attributes;

  /// Empty if it is absent.
  std::string_view operator[](std::string_view attribute) const;
};

/// Parses one XML part of a workbook, a piece at a time.
class XmlReader {
 public:
  /// Each method may throw.
  class Handler {
   public:
    virtual ~Handler() = default;
    virtual void open(const XmlElement& element) = 0;
    virtual void close(std::string_view /*name*/) {}
    /// An element's text may come in several pieces.
    virtual void text(std::string_view /*piece*/) {}
  };

  XmlReader(const Content& content, Handler& handler);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  /// Parses the next piece. Returns false once there is none. Throws a data Error for bad XML.
  bool advance();

 private:
  template <typename Step>
  static void guarded(void* reader, Step step);

  std::string label_;
  std::unique_ptr<ByteSource> bytes_;
  Handler& handler_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::exception_ptr failure_;
  std::size_t bytes_since_tag_ = 0;
  int depth_ = 0;
  bool ended_ = false;
};

/// Calls `visit` with every element of a part.
void for_each_element(const Content& content, const std::function<void(const XmlElement&)>& visit);

Error damaged_workbook(std::string_view label, std::string_view reason);

}  // namespace culvert::file
