find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

culvert_library(protocol
  SOURCES
    catalog.cpp
    config_check.cpp
    decimal.cpp
    envelope.cpp
    error.cpp
    extensions.cpp
    field_choice.cpp
    json.cpp
    json_codec.cpp
    json_scanner.cpp
    json_string.cpp
    line_buffer.cpp
    messages.cpp
    schema.cpp
    state.cpp
    temporal.cpp
    text.cpp
    warning.cpp
  PUBLIC fmt::fmt)
target_include_directories(culvert_protocol SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

add_subdirectory(singer)
