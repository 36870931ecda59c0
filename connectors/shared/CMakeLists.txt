foreach(name extract normalize load)
  file(GLOB_RECURSE ${name}_sources CONFIGURE_DEPENDS ${name}/*.cpp)
endforeach()

culvert_library(extract SOURCES ${extract_sources} PUBLIC culvert::parallel culvert::sdk)
culvert_library(normalize SOURCES ${normalize_sources} PUBLIC culvert::protocol culvert::support)
culvert_library(load SOURCES ${load_sources}
  PUBLIC culvert::normalize culvert::parallel culvert::sdk Threads::Threads)

if(CULVERT_DUCKDB OR CULVERT_LAKE)
  add_subdirectory(arrow)
endif()
