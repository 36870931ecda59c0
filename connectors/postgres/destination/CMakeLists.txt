culvert_library(postgres_destination
  SOURCES
    copy_binary.cpp
    copy_text.cpp
    postgres_dialect.cpp
    postgres_warehouse.cpp
    postgres_writer.cpp
    refreeze.cpp
    run_locks.cpp
  PUBLIC culvert::load culvert::postgres_client)
culvert_program(culvert-destination-postgres main.cpp culvert::postgres_destination)
