culvert_library(extract
  SOURCES cursor.cpp incremental_read.cpp read.cpp sketch.cpp table.cpp ties.cpp
  PUBLIC culvert::sdk)
