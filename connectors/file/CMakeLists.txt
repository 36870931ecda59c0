find_package(ZLIB REQUIRED)

culvert_library(file
  SOURCES
    text/byte_source.cpp
    text/csv_layout.cpp
    text/csv_reader.cpp
    text/csv_splitter.cpp
    text/dates.cpp
    text/file_name.cpp
    text/json_reader.cpp
    text/numbers.cpp
    text/text_reader.cpp
    destination/csv_writer.cpp
    destination/file_destination.cpp
    destination/json_writer.cpp
    destination/staged_file.cpp
    destination/stream_writer.cpp
    destination/target.cpp
    source/column_evidence.cpp
    source/csv_encoder.cpp
    source/csv_survey.cpp
    source/csv_table.cpp
    source/file_set.cpp
    source/file_source.cpp
    source/json_shape.cpp
    source/read_history.cpp
    source/record_emitter.cpp
    source/selection.cpp
    source/settings.cpp
    source/survey.cpp
  PUBLIC culvert::sdk
  PRIVATE Threads::Threads ZLIB::ZLIB)

culvert_program(culvert-source-file source/main.cpp culvert::file)
culvert_program(culvert-destination-file destination/main.cpp culvert::file)
