find_package(EXPAT REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
culvert_library(file
  SOURCES ${sources}
  PUBLIC culvert::sdk
  PRIVATE EXPAT::EXPAT LibArchive::LibArchive Threads::Threads ZLIB::ZLIB)

culvert_program(culvert-source-file source/main.cpp culvert::file)
culvert_program(culvert-destination-file destination/main.cpp culvert::file)
