find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
culvert_library(mysql_source SOURCES ${sources}
  PUBLIC culvert::extract culvert::mysql_client
  PRIVATE ZLIB::ZLIB ${ZSTD_LIBRARY})

culvert_program(culvert-source-mysql main.cpp culvert::mysql_source)
