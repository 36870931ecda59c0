# Designated initializers leave members at their defaults on purpose. GCC 12 reports an
# impossible overlap inside std::string's operator+ (GCC bug 105329).
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<BOOL:${CULVERT_WERROR}>:-Werror>)

# culvert_precompile(TARGET): the first target compiles the common headers, and the rest reuse them.
function(culvert_precompile target)
  if(target STREQUAL culvert_protocol)
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp)
  else()
    target_precompile_headers(${target} REUSE_FROM culvert_protocol)
  endif()
endfunction()

# culvert_library(NAME SOURCES file... [PUBLIC library...] [PRIVATE library...])
function(culvert_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(culvert_${name} STATIC ${ARG_SOURCES})
  add_library(culvert::${name} ALIAS culvert_${name})
  set_target_properties(culvert_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(culvert_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(culvert_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  culvert_precompile(culvert_${name})
endfunction()

# culvert_program(NAME MAIN_FILE library...)
function(culvert_program name main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${ARGN})
  culvert_precompile(${name})
  install(TARGETS ${name})
endfunction()

# culvert_embed(TARGET FOLDER OUTPUT): makes the file OUTPUT, which the target's sources can include
# as the initializer of a map from the names of the folder's files to their texts.
function(culvert_embed target folder output)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder}/*)
  list(FILTER names EXCLUDE REGEX "__pycache__")
  set(entries "")
  foreach(name IN LISTS names)
    file(READ ${folder}/${name} text)
    string(APPEND entries "{\"${name}\", R\"template(${text})template\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  endforeach()
  file(CONFIGURE OUTPUT embedded/${output} CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
