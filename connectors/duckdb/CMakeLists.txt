find_library(DUCKDB_LIBRARY duckdb REQUIRED)

culvert_library(duckdb_destination
  SOURCES destination/duckdb_dialect.cpp destination/duckdb_user_tables.cpp
          destination/duckdb_warehouse.cpp
  PUBLIC culvert::arrow
  PRIVATE ${DUCKDB_LIBRARY})

# Apart from the core, whose package needs only Debian's libraries.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME duckdb)
culvert_program(culvert-destination-duckdb destination/main.cpp culvert::duckdb_destination)
install(FILES ${DUCKDB_LIBRARY} DESTINATION ${CMAKE_INSTALL_LIBDIR}/culvert)
set_target_properties(culvert-destination-duckdb PROPERTIES
                      INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}/culvert)
