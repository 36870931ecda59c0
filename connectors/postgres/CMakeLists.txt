find_package(PostgreSQL REQUIRED)

culvert_library(postgres_client
  SOURCES charset.cpp connection.cpp lock_watch.cpp
  PUBLIC culvert::support
  PRIVATE PostgreSQL::PostgreSQL Threads::Threads)

add_subdirectory(source)
add_subdirectory(destination)
