culvert_library(postgres_source
  SOURCES copy_rows.cpp relation.cpp snapshot.cpp types.cpp values.cpp
          cdc/capture.cpp cdc/captured_table.cpp cdc/captured_stream.cpp cdc/change_writer.cpp
          cdc/log_reader.cpp cdc/pgoutput.cpp cdc/position.cpp cdc/publication.cpp cdc/setup.cpp
          cdc/rewrites.cpp cdc/shared_state.cpp cdc/slot.cpp cdc/stream_state.cpp
  PUBLIC culvert::extract culvert::postgres_client)

culvert_program(culvert-source-postgres main.cpp culvert::postgres_source)
