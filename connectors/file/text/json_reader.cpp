#include "connectors/file/text/json_reader.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "connectors/file/text/csv_layout.hpp"
#include "connectors/file/text/csv_sample.hpp"
#include "connectors/file/text/file_name.hpp"
#include "connectors/file/text/json_cursor.hpp"
#include "connectors/file/text/type_wrappers.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/json_string.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::string_view white_space = " \t\r\n";

using Names = std::vector<std::string>;
using Path = std::span<const std::string>;

/// The names in ["id", "name"] or [{"name": "id"}, ...]; none for any other value.
Names names_in(const JsonSlice& value) {
  constexpr std::size_t max_bytes = std::size_t{1} << 20;
  if (value.kind != JsonKind::array || value.text.size() > max_bytes) return {};
  Names names;
  for (const Json list = Json::try_parse(value.text).value_or(Json());
       const Json& item : list.items()) {
    const Json& name = item.is_object() ? item["name"] : item;
    if (!name.is_string()) return {};
    names.push_back(name.text());
  }
  return names;
}

/// Follows `records_path` through a file, and calls `on_records` at each place that it leads to.
class PathWalker {
 public:
  PathWalker(TextReader& text, std::function<void()> on_records)
      : text_(text), cursor_(text), on_records_(std::move(on_records)) {}

  /// Reads one value.
  void descend(Path path) {
    if (path.empty()) return on_records_();
    if (path.front() == "*" && cursor_.peek() == '[') {
      for (bool more = cursor_.enter(']'); more; more = cursor_.advance(']'))
        descend(path.subspan(1));
    } else {
      descend_into_object(path);
    }
  }

  /// The keys that each `*` has matched, from the outermost.
  const Names& matched_keys() const { return matched_keys_; }

  /// Is called with the values that are beside the path.
  std::function<void(const std::string& key, const JsonSlice&)> on_other = [](const std::string&,
                                                                              const JsonSlice&) {};

 private:
  void descend_into_object(Path path) {
    constexpr std::size_t max_suggestions = 100;
    const bool is_object = cursor_.peek() == '{';
    const std::uint64_t start = text_.offset();
    const bool any = path.front() == "*";
    bool found = any && is_object;
    Names others;
    for (bool more = is_object && cursor_.enter('}'); more; more = cursor_.advance('}')) {
      const std::string key = cursor_.key();
      if (any) {
        matched_keys_.push_back(key);
        descend(path.subspan(1));
        matched_keys_.pop_back();
      } else if (key == path.front()) {
        found = true;
        descend(path.subspan(1));
      } else {
        if (others.size() < max_suggestions) others.push_back(key);
        on_other(key, cursor_.value());
      }
    }
    if (found) return;
    throw Error(ErrorKind::configuration, "{}: `records_path` names '{}', but {}.{}",
                text_.place(start), path.front(),
                is_object ? "the object has no such key" : "there is no object here",
                did_you_mean(path.front(), others));
  }

  TextReader& text_;
  JsonCursor cursor_;
  std::function<void()> on_records_;
  Names matched_keys_;
};

/// The lists of names that stand beside the records.
struct NameLists {
  std::set<Names> headers;  ///< Under a key such as "columns".
  std::set<Names> others;   ///< Of the rows' width.
};

/// They may follow the records, so this takes a pass of its own.
NameLists find_name_lists(TextReader text, Path path, std::size_t width) {
  constexpr std::array header_keys{"columns", "cols", "fields", "header", "headers", "headings"};
  JsonCursor cursor(text);
  PathWalker walker(text, [&] {
    if (cursor.peek() != '[') return void(cursor.value());
    for (bool more = cursor.enter(']'); more; more = cursor.advance(']')) cursor.value();
  });
  NameLists lists;
  walker.on_other = [&](const std::string& key, const JsonSlice& value) {
    const Names names = names_in(value);
    if (!names.empty() && std::ranges::count(header_keys, ascii_lower(key)) > 0) {
      lists.headers.insert(names);
    } else if (names.size() == width) {
      lists.others.insert(names);
    }
  };
  while (!cursor.ended()) walker.descend(path);
  return lists;
}

class RecordReader {
 public:
  RecordReader(TextReader& text, const JsonLayout& layout,
               const std::function<void(std::string_view)>& on_record, const BadRowHandler& skip)
      : text_(text),
        layout_(layout),
        on_record_(on_record),
        skip_(skip),
        cursor_(text),
        walker_(text, [this] { read_records(); }),
        named_as_lines_(FileName(text.label()).format() == Format::jsonl) {}

  void read_all() {
    while (!cursor_.ended()) {
      const std::uint64_t start = text_.offset();
      try {
        walker_.descend(layout_.records_path);
      } catch (const JsonFault& fault) {
        recover(start, fault);
      }
    }
    // ["a", "b"] is more likely a list of values than a table with no rows.
    if (rows_are_lines_ && !has_records_) reject(0, "", not_an_object);
  }

 private:
  static constexpr std::string_view not_an_object =
      "a record must be a JSON object, such as {\"id\": 1}, and this is not one";

  /// A record that is cut short shows only in the lines after it. In JSON Lines, its own is to
  /// blame.
  void recover(std::uint64_t start, const JsonFault& fault) {
    const bool is_line =
        text_.offset() == start && (named_as_lines_ || has_records_) && !spans_lines_;
    if (!is_line) throw text_.fault(fault.offset, fault.reason);
    const std::size_t size = text_.next_line(0);
    const std::string_view line = text_.window().substr(0, size);
    const bool cut_short =
        fault.offset >= start + size && (line.ends_with('\n') || line.ends_with('\r'));
    if (!skip_ && !cut_short) throw text_.fault(fault.offset, fault.reason);
    reject(start, line,
           cut_short ? "invalid JSON: the line ends before its record does" : fault.reason);
    text_.consume(size);
  }

  void reject(std::uint64_t offset, std::string_view record, std::string_view reason) {
    if (!skip_ || record.empty()) throw text_.fault(offset, reason);
    skip_(offset, record, reason);
  }

  void read_records() {
    const bool is_array = cursor_.peek() == '[';
    if (is_array && layout_.records_path.empty() && !has_objects_ && keys_.empty()) {
      rows_are_lines_ = layout_.header ? std::string_view("{[]").find(cursor_.peek_inside()) ==
                                             std::string_view::npos
                                       : cursor_.peek_inside() == '"';
    }
    if (!is_array || rows_are_lines_) return read_record(true);
    // The pages of an API each start with the header.
    if (has_own_header_) keys_.clear();
    for (bool more = cursor_.enter(']'); more; more = cursor_.advance(']')) read_record(false);
  }

  void read_record(bool stands_alone) {
    const JsonSlice value = cursor_.value();
    const std::uint64_t offset = text_.offset() - value.text.size();
    // The first few tell whether the file has a record on each line.
    if (stands_alone && lines_checked_ < 100) {
      ++lines_checked_;
      spans_lines_ = spans_lines_ || value.text.find('\n') != std::string_view::npos;
    }
    if (value.kind == JsonKind::object) {
      has_objects_ = true;
      emit(value.text);
    } else if (value.kind == JsonKind::array && !has_objects_) {
      read_row(value, offset);
    } else if (!walker_.matched_keys().empty()) {
      emit(row_.assign("{\"value\":").append(value.text).append("}"));
    } else {
      reject(offset, value.text, not_an_object);
    }
  }

  /// An array is the fields of one record, in the order of the header.
  void read_row(const JsonSlice& row, std::uint64_t offset) {
    if (keys_.empty() && find_header(row, offset)) return;
    row_ = "{";
    JsonScanner scanner(row.text);
    std::size_t count = 0;
    for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
      if (count == keys_.size()) {
        return reject(
            offset, row.text,
            fmt::format("the row has more than the {} values that the header names", count));
      }
      row_.append(count == 0 ? "" : ",").append(keys_[count]).append(scanner.value().text);
      ++count;
    }
    emit(row_ += '}');
  }

  /// Sets keys_ from the first row. Returns whether that is the header itself.
  bool find_header(const JsonSlice& row, std::uint64_t offset) {
    const std::size_t width = Json::parse(row.text).items().size();
    Names names = layout_.names;
    if (names.empty() && layout_.header == false) names.resize(width);
    const Names own = names_in(row);
    const bool may_be_header = !own.empty() && (layout_.header || holds_only_names({own}));
    NameLists beside;
    if (!layout_.header && !layout_.records_path.empty() && !has_own_header_) {
      beside = find_name_lists(text_.reopened(), layout_.records_path, width);
    }
    if (beside.headers.empty() && !may_be_header) beside.headers = beside.others;
    if (beside.headers.size() == 1) names = *beside.headers.begin();
    has_own_header_ =
        names.empty() && may_be_header && beside.headers.empty() && beside.others.empty();
    if (has_own_header_) names = own;
    if (names.empty()) {
      throw Error(ErrorKind::configuration,
                  "{}: the records are arrays, and it is not clear what names their fields. Set "
                  "`header` to a list of names, to false, or to true if the first row has them",
                  text_.place(offset));
    }
    for (const CsvLayout::Column& column : name_columns(names)) {
      append_json_string(keys_.emplace_back(), column.name);
      keys_.back() += ':';
    }
    return has_own_header_;
  }

  void emit(std::string_view record) {
    has_records_ = true;
    if (layout_.unwrap && record.find("\"$") != std::string_view::npos) {
      unwrapped_.clear();
      append_unwrapped(unwrapped_, record);
      record = unwrapped_;
    }
    const Names& matched = walker_.matched_keys();
    if (matched.empty()) return on_record_(record);
    keyed_.clear();
    for (std::size_t i = 0; i < matched.size(); ++i) {
      keyed_ += fmt::format("{}\"{}{}\":", i == 0 ? '{' : ',', record_key_field,
                            i == 0 ? "" : fmt::format("_{}", i + 1));
      append_json_string(keyed_, matched[i]);
    }
    const std::string_view rest = trim(record.substr(1));
    on_record_(keyed_.append(rest == "}" ? "" : ",").append(rest));
  }

  TextReader& text_;
  const JsonLayout& layout_;
  const std::function<void(std::string_view)>& on_record_;
  const BadRowHandler& skip_;
  JsonCursor cursor_;
  PathWalker walker_;
  bool named_as_lines_;
  bool has_records_ = false;
  bool has_objects_ = false;
  int lines_checked_ = 0;
  bool spans_lines_ = false;
  bool rows_are_lines_ = false;
  bool has_own_header_ = false;
  Names keys_;  ///< "name":
  std::string row_;
  std::string unwrapped_;
  std::string keyed_;
};

}  // namespace

void read_json_records(TextReader& text, const JsonLayout& layout,
                       const std::function<void(std::string_view)>& on_record,
                       const BadRowHandler& skip) {
  RecordReader(text, layout, on_record, skip).read_all();
}

bool starts_like_json(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  // A header may start with a bracket too: "[id],[name]".
  const std::string_view openers = text[0] == '{' ? "\"'}" : "{[]\"0123456789";
  const std::string_view rest = trim(text.substr(1));
  return rest.empty() || openers.find(rest[0]) != std::string_view::npos;
}

void append_on_one_line(std::string& out, std::string_view json) {
  if (json.find('\n') == json.npos && json.find('\r') == json.npos) {
    out += json;
    return;
  }
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (!in_string && white_space.find(json[i]) != white_space.npos) continue;
    out += json[i];
    if (json[i] == '"') in_string = !in_string;
    if (json[i] == '\\') out += json[++i];
  }
}

}  // namespace culvert::file
