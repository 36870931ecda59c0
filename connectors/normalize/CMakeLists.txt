culvert_library(normalize
  SOURCES
    cast.cpp
    change_notes.cpp
    hash_text.cpp
    layout_builder.cpp
    names.cpp
    normalizer.cpp
    record_ids.cpp
    row_encoder.cpp
    stream_settings.cpp
    table_layout.cpp
  PUBLIC culvert::protocol culvert::support)
