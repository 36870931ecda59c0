#include "connectors/shared/normalize/change_notes.hpp"

#include "protocol/json_string.hpp"

namespace culvert {
namespace {

/// The "change" and the "reason", in the protocol's words where it has some.
std::pair<std::string_view, std::string_view> describe(Change change) {
  switch (change) {
    case Change::misfit: return {"NULLED", "DESTINATION_TYPECAST_ERROR"};
    case Change::unstorable: return {"NULLED", "DESTINATION_SERIALIZATION_ERROR"};
    case Change::replaced: return {"REPLACED", "DESTINATION_SERIALIZATION_ERROR"};
    case Change::rounded: return {"ROUNDED", "DESTINATION_FIELD_SIZE_LIMITATION"};
    case Change::truncated: return {"TRUNCATED", "DESTINATION_FIELD_SIZE_LIMITATION"};
    case Change::undeclared: break;
  }
  return {"DROPPED", "UNDECLARED_FIELD"};
}

/// A JSON string of `text`. What a database cannot hold is spelt out as its escape, not lost.
void append_original(std::string& out, std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  if (scan_json(quoted).irregular) {
    append_json_string(out, std::string_view(quoted).substr(1, quoted.size() - 2));
  } else {
    out += quoted;
  }
}

}  // namespace

void ChangeNotes::add(std::string_view field, Change change, const JsonSlice& original) {
  const auto [what, reason] = describe(change);
  std::string scratch;
  start_note();
  json_ += R"({"field":)";
  append_original(json_, field);
  json_ += fmt::format(R"(,"change":"{}","reason":"{}","value":)", what, reason);
  append_original(json_, original.value(scratch));
  json_ += '}';
}

void ChangeNotes::add_from_source(const JsonSlice& meta) {
  if (meta.kind != JsonKind::object) return;
  std::string repaired;
  append_repaired_json(repaired, meta);
  const Json parsed = Json::try_parse(repaired).value_or(Json());
  for (const Json& note : parsed["changes"].items()) {
    start_note();
    json_ += note.dump();
  }
}

void ChangeNotes::start_note() { json_ += count_++ == 0 ? R"({"changes":[)" : ","; }

std::int64_t ChangeNotes::finish(RowBatch& out) {
  if (count_ == 0) {
    out.add_null();
  } else {
    out.add_text(json_ += "]}");
    json_.clear();
  }
  return std::exchange(count_, 0);
}

}  // namespace culvert
