find_package(PostgreSQL REQUIRED)

culvert_library(postgres_client
  SOURCES connection.cpp
  PUBLIC culvert::support
  PRIVATE PostgreSQL::PostgreSQL)

add_subdirectory(source)
add_subdirectory(destination)
