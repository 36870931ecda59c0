culvert_library(support SOURCES digest.cpp files.cpp PUBLIC culvert::protocol PRIVATE OpenSSL::Crypto)
culvert_library(sqlite_client SOURCES sqlite.cpp PUBLIC culvert::protocol PRIVATE SQLite::SQLite3)
