#pragma once

// Readers of a connection file's values. Each throws a configuration Error that gives the line.

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "orchestrator/connection/yaml.hpp"
#include "protocol/enum_names.hpp"
#include "protocol/warning.hpp"

namespace culvert::orchestrator {

using Node = const YamlNode&;
using Readers = std::vector<std::pair<std::string, std::function<void(Node)>>>;

/// Gives each member of a mapping to the reader for its key.
void read_mapping(Node mapping, const Readers& readers);

std::string text_of(Node node);
std::vector<std::string> list_of(Node node);
std::vector<std::string> filled_list_of(Node node);
Json object_of(Node node);
bool flag_of(Node node);
int count_of(Node node);
WarningCodes codes_of(Node node);
/// `alternatives` tells the user what else the setting takes.
std::chrono::milliseconds duration_of(Node node, std::string_view alternatives = "");

std::size_t choice_of(Node node, const std::vector<std::string>& choices);

template <typename Enum, std::size_t Count>
Enum choice_of(Node node, const EnumNames<Enum, Count>& choices) {
  return static_cast<Enum>(choice_of(node, {choices.names.begin(), choices.names.end()}));
}

}  // namespace culvert::orchestrator
