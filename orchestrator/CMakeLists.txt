find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
culvert_library(orchestrator
  SOURCES ${sources}
  PUBLIC culvert::support culvert::sqlite_client
  PRIVATE culvert::singer Boost::headers CLI11::CLI11 spdlog::spdlog yaml-cpp Threads::Threads
          ZLIB::ZLIB)
target_compile_definitions(culvert_orchestrator PRIVATE CULVERT_VERSION="${PROJECT_VERSION}")

culvert_program(culvert main.cpp culvert::orchestrator)
