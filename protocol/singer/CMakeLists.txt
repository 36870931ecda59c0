culvert_library(singer
  SOURCES bookmarks.cpp deletes.cpp schemas.cpp tap_catalog.cpp tap_decoder.cpp target_codec.cpp
  PUBLIC culvert::protocol)
