culvert_library(sqlite_destination
  SOURCES sqlite_dialect.cpp sqlite_user_tables.cpp
          sqlite_warehouse.cpp sqlite_writer.cpp
  PUBLIC culvert::load culvert::sqlite_client)
culvert_program(culvert-destination-sqlite main.cpp culvert::sqlite_destination)
