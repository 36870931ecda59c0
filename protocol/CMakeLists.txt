find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
culvert_library(protocol SOURCES ${sources} PUBLIC fmt::fmt)
target_include_directories(culvert_protocol SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

add_subdirectory(singer)
