# Turns templates/ into the initializer of a map from names to texts.
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/templates
     templates/*)
set(entries "")
foreach(name IN LISTS templates)
  file(READ templates/${name} text)
  string(APPEND entries "{\"${name}\", R\"template(${text})template\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${name})
endforeach()
file(CONFIGURE OUTPUT dbt_templates.inc CONTENT "@entries@" @ONLY)
target_include_directories(culvert_orchestrator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
