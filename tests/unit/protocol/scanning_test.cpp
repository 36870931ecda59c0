#include <random>

#include <gmock/gmock.h>

#include "protocol/envelope.hpp"
#include "protocol/json_string.hpp"
#include "protocol/line_buffer.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

TEST(Bytes, AreFoundAndCopiedAtEverySizeAndPlace) {
  for (std::size_t size = 0; size < 110; ++size) {
    for (std::size_t place = 0; place <= size; ++place) {
      std::string text(size, 'a');
      if (place < size) text[place] = "\"\\\n\x80"[place % 4];
      const char* const start = text.data();
      ASSERT_EQ(find_special_character(start, start + size), start + place);
      for (const Vectors vectors : {Vectors::portable, best_vectors()}) {
        ASSERT_EQ(find_distant_special_character(start, start + size, vectors), start + place);
      }
      std::string copy(size + 1, '!');
      ASSERT_EQ(bytes::copy_and_test(copy.data(), text, is_special_character), place < size);
      ASSERT_EQ(copy, text + '!');
    }
  }
}

TEST(Bytes, GiveTheSameMaskOnEveryProcessor) {
  for (unsigned mask = 0; mask < 1U << 16; mask += 7) {
    bytes::Block passed;
    for (int i = 0; i < 16; ++i) passed[i] = (mask >> i & 1U) != 0 ? -1 : 0;
    ASSERT_EQ(bytes::mask_of(passed), mask);
    ASSERT_EQ(bytes::portable_mask_of(passed), mask);
  }
}

std::string names_in(const RecordView& record) {
  std::string names;
  for (const JsonMember& field : record.fields) names += field.key.text;
  return names;
}

/// All that a scan tells.
std::string outcome(EnvelopeScanner& scanner, std::string_view line) {
  try {
    if (scanner.scan(line) != MessageType::record) return "no record";
  } catch (const Error& error) {
    return error.what();
  }
  const RecordView& record = scanner.record();
  std::string text = fmt::format("{}|{}|{}|{}|{}|{}|{}", record.stream, record.space,
                                 record.emitted_at_millis.value_or(-1), record.meta.text,
                                 record.refers_to_file, record.data.text, record.data.irregular);
  for (const auto& [key, value] : record.fields) {
    text += fmt::format("|{} {} {} {}", key.text, key.escaped, key.irregular, value.text);
  }
  return text;
}

TEST(EnvelopeScanner, ReadsEachLineAsIfItWereTheFirst) {
  const std::vector<std::string> heads{
      R"({"type":"RECORD","record":{"stream":"a","emitted_at":5,"data":{)",
      R"({"type": "RECORD", "record": {"stream": "\u0062", "namespace": "n", "data": {)",
      R"({"record":{"meta":{"changes":[]},"stream":"a","data":{)", R"({"record":{"data":{)"};
  const std::vector<std::string> members{R"("id":1)",
                                         R"("id": 20 )",
                                         R"("i":{"id":[]})",
                                         R"("\u0000":"x")",
                                         R"("id" :"é\n")",
                                         R"( "id":1.5e3)",
                                         R"("a name that is longer than two blocks":null)"};
  const std::vector<std::string> tails{"}}}", R"(},"stream":"c","emitted_at":7},"type":"RECORD"})",
                                       R"(},"data":{"z":1}}})", R"(},"file":{}}})", "}}"};
  std::mt19937 random(3);
  const auto one_of = [&](const auto& choices) { return choices[random() % choices.size()]; };

  EnvelopeScanner scanner;
  std::string head = heads[0];
  std::vector<std::string> fields;
  std::pair<std::uint64_t, std::string> last_shape;
  for (int i = 0; i < 20'000; ++i) {
    if (random() % 4 == 0) head = one_of(heads);
    if (random() % 4 == 0) fields.resize(random() % 6, members[0]);
    if (random() % 4 == 0 && !fields.empty()) fields[random() % fields.size()] = one_of(members);
    const std::string line = fmt::format("{}{}{}", head, join(fields, ","), one_of(tails));

    EnvelopeScanner fresh;
    const std::string wanted = outcome(fresh, line);
    ASSERT_EQ(outcome(scanner, line), wanted) << line;
    if (wanted.find('|') == std::string::npos) continue;
    const std::pair shape(scanner.record().shape, names_in(scanner.record()));
    ASSERT_TRUE(shape.first != last_shape.first || shape == last_shape) << line;
    last_shape = shape;
  }
}

TEST(LineBuffer, GivesRunsOfWholeLines) {
  LineBuffer buffer;
  const std::string_view input = "a1\na2\na3\nb1\na4\na5";
  buffer.filled(input.copy(buffer.space().data(), input.size()));
  std::string_view line = *buffer.next_line();
  EXPECT_EQ(buffer.extend(line, "a"), 2);
  EXPECT_EQ(line, "a1\na2\na3");
  EXPECT_EQ(buffer.next_lines(), "b1\na4\n");
  EXPECT_EQ(buffer.extend(line, "a"), 0);
  EXPECT_EQ(buffer.next_lines(), "");
  EXPECT_EQ(buffer.unfinished(), "a5");
}

}  // namespace
}  // namespace culvert
