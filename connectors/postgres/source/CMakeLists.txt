culvert_library(postgres_source
  SOURCES copy_rows.cpp relation.cpp snapshot.cpp types.cpp values.cpp
  PUBLIC culvert::extract culvert::postgres_client)

culvert_program(culvert-source-postgres main.cpp culvert::postgres_source)
