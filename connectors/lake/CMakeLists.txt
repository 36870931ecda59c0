# ARROW_FOLDER is that of the pyarrow package, whose libraries have only their versioned names.
foreach(name parquet arrow_s3 arrow_gcs arrow_azure arrow)
  find_library(ARROW_${name} NAMES ${name} lib${name}.so.2700 HINTS ${ARROW_FOLDER} REQUIRED)
  list(APPEND arrow_libraries ${ARROW_${name}})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
culvert_library(lake SOURCES ${sources}
  PUBLIC culvert::arrow culvert::extract culvert::file ${arrow_libraries}
  PRIVATE OpenSSL::Crypto)

# Apart from the core, whose package needs only Debian's libraries.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lake)
foreach(role source destination)
  culvert_program(culvert-${role}-lake ${role}/main.cpp culvert::lake)
  set_target_properties(culvert-${role}-lake PROPERTIES
                        INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}/culvert)
endforeach()
if(ARROW_FOLDER)
  install(FILES ${arrow_libraries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/culvert)
endif()
