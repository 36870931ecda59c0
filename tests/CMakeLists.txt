find_package(GTest REQUIRED)

# unit/NAME tests the library NAME.
file(GLOB libraries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(name IN LISTS libraries)
  if(NOT TARGET culvert::${name})
    continue()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE culvert::${name} GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE -O0)
  target_compile_definitions(${name}_test PRIVATE CULVERT_GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/golden")
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME unit/${name} COMMAND ${name}_test)
endforeach()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/connectors/cpp ${PROJECT_BINARY_DIR}/examples)
