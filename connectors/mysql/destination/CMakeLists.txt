culvert_library(mysql_destination
  SOURCES mysql_dialect.cpp mysql_user_tables.cpp
          mysql_warehouse.cpp mysql_writer.cpp native_types.cpp run_locks.cpp
          table_changes.cpp
  PUBLIC culvert::load culvert::mysql_client)
culvert_program(culvert-destination-mysql main.cpp culvert::mysql_destination)
