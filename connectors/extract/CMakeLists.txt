culvert_library(extract
  SOURCES column_history.cpp continuity.cpp cursor.cpp incremental_read.cpp read.cpp sketch.cpp
          standing_warnings.cpp table.cpp ties.cpp
  PUBLIC culvert::sdk)
