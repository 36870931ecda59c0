culvert_library(postgres_destination
  SOURCES
    copy/binary_containers.cpp
    copy/binary_format.cpp
    copy/binary_scalars.cpp
    copy/binary_text_search.cpp
    copy/text_format.cpp
    postgres_dialect.cpp
    postgres_user_tables.cpp
          postgres_warehouse.cpp
    postgres_writer.cpp
    refreeze.cpp
    run_locks.cpp
  PUBLIC culvert::load culvert::postgres_client)
culvert_program(culvert-destination-postgres main.cpp culvert::postgres_destination)
