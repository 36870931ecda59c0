find_path(ADBC_INCLUDE_DIR arrow-adbc/adbc.h PATH_SUFFIXES adbc_driver_manager REQUIRED)

culvert_library(arrow SOURCES adbc.cpp arrow_rows.cpp PUBLIC culvert::load)
target_include_directories(culvert_arrow SYSTEM PUBLIC ${ADBC_INCLUDE_DIR})
