find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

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
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME unit/${name} COMMAND ${name}_test)
endforeach()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/connectors/cpp ${PROJECT_BINARY_DIR}/examples)

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file IN LISTS system_tests)
  cmake_path(GET file STEM name)
  string(REPLACE "test_" "system/" name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest ${file}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CULVERT_BIN=${PROJECT_BINARY_DIR}/bin)
endforeach()
