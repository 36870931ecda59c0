culvert_library(support SOURCES digest.cpp files.cpp lock_wait.cpp
  PUBLIC culvert::protocol PRIVATE OpenSSL::Crypto)
culvert_library(parallel SOURCES parallel.cpp PUBLIC culvert::protocol PRIVATE Threads::Threads)
culvert_library(sqlite_client SOURCES sqlite.cpp PUBLIC culvert::support PRIVATE SQLite::SQLite3)
