find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp cli/commands/*.cpp)
list(FILTER sources EXCLUDE REGEX "/fetch/main\\.cpp$")
culvert_library(orchestrator
  SOURCES ${sources}
  PUBLIC culvert::support culvert::sqlite_client
  PRIVATE culvert::singer Boost::headers CLI11::CLI11 spdlog::spdlog yaml-cpp Threads::Threads
          ZLIB::ZLIB)
target_compile_definitions(culvert_orchestrator PRIVATE CULVERT_VERSION="${PROJECT_VERSION}")
culvert_embed(culvert_orchestrator dbt/templates dbt_templates.inc)
culvert_embed(culvert_orchestrator scaffold/templates scaffold_templates.inc)
culvert_embed(culvert_orchestrator launch/runner manifest_runner.inc)

culvert_program(culvert main.cpp culvert::orchestrator)
culvert_program(culvert-fetch fetch/main.cpp culvert::support CURL::libcurl LibArchive::LibArchive)
target_compile_definitions(culvert-fetch PRIVATE CULVERT_VERSION="${PROJECT_VERSION}")
add_dependencies(culvert culvert-fetch)

# culvert_generated(WHAT FILE FOLDER): installs the output of `culvert generate WHAT`.
function(culvert_generated what file folder)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${file})
  add_custom_command(OUTPUT ${path} COMMAND culvert generate ${what} > ${path} DEPENDS culvert)
  add_custom_target(culvert_${what} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  culvert_generated(man culvert.1 ${CMAKE_INSTALL_MANDIR}/man1)
  culvert_generated(bash culvert ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  culvert_generated(zsh _culvert ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
  culvert_generated(fish culvert.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()
install(FILES connection/culvert.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/culvert)
