culvert_library(sqlite_source
  SOURCES column_profile.cpp snapshot.cpp table_rows.cpp
  PUBLIC culvert::extract culvert::sqlite_client)

culvert_program(culvert-source-sqlite main.cpp culvert::sqlite_source)
