#include "connectors/file/excel/xml_reader.hpp"

#include <cstring>

namespace culvert::file {
namespace {

constexpr int piece_bytes = 64 << 10;
/// These bound the memory that a part can take. A cell holds at most 32,767 characters.
constexpr std::size_t max_bytes_between_tags = std::size_t{4} << 20;
constexpr int max_depth = 100;

std::string_view without_prefix(const char* name) {
  const char* const colon = std::strchr(name, ':');
  return colon != nullptr ? colon + 1 : name;
}

}  // namespace

std::string_view XmlElement::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (without_prefix(pair[0]) == attribute) return pair[1];
  }
  return "";
}

/// An exception must not pass through expat, which is C.
template <typename Step>
void XmlReader::guarded(void* reader, Step step) {
  XmlReader& self = *static_cast<XmlReader*>(reader);
  if (self.failure_) return;
  try {
    step(self);
  } catch (...) {
    self.failure_ = std::current_exception();
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }
}

XmlReader::XmlReader(const Content& content, Handler& handler)
    : label_(content.label),
      bytes_(content.open()),
      handler_(handler),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* reader, const char* name, const char** pairs) {
    guarded(reader, [&](XmlReader& self) {
      if (++self.depth_ > max_depth) throw damaged_workbook(self.label_, "it nests too deeply");
      self.bytes_since_tag_ = 0;
      self.handler_.open({without_prefix(name), pairs});
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* reader, const char* name) {
    guarded(reader, [&](XmlReader& self) {
      --self.depth_;
      self.handler_.close(without_prefix(name));
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* reader, const char* text, int size) {
    guarded(reader, [&](XmlReader& self) {
      self.handler_.text({text, static_cast<std::size_t>(size)});
    });
  });
  // No workbook has one, and its entities could expand without end.
  XML_SetStartDoctypeDeclHandler(
      parser_.get(), [](void* reader, const char*, const char*, const char*, int) {
        guarded(reader,
                [](XmlReader& self) { throw damaged_workbook(self.label_, "it has a DOCTYPE"); });
      });
}

bool XmlReader::advance() {
  if (ended_) return false;
  auto* const buffer = static_cast<char*>(XML_GetBuffer(parser_.get(), piece_bytes));
  if (buffer == nullptr) throw std::bad_alloc();
  const std::size_t count = bytes_->read({buffer, piece_bytes});
  ended_ = count == 0;
  bytes_since_tag_ += count;
  if (bytes_since_tag_ > max_bytes_between_tags) {
    throw damaged_workbook(label_, "a value is far too long");
  }
  if (XML_ParseBuffer(parser_.get(), static_cast<int>(count), ended_ ? 1 : 0) == XML_STATUS_OK) {
    return true;
  }
  if (failure_) std::rethrow_exception(failure_);
  throw damaged_workbook(label_, XML_ErrorString(XML_GetErrorCode(parser_.get())));
}

void for_each_element(const Content& content, const std::function<void(const XmlElement&)>& visit) {
  struct Visitor : XmlReader::Handler {
    std::function<void(const XmlElement&)> visit;
    void open(const XmlElement& element) override { visit(element); }
  } visitor;
  visitor.visit = visit;
  for (XmlReader reader(content, visitor); reader.advance();) {
  }
}

Error damaged_workbook(std::string_view label, std::string_view reason) {
  return {ErrorKind::data, "{} is damaged: {}. Fetch or save the workbook again", label, reason};
}

}  // namespace culvert::file
