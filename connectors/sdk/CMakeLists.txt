culvert_library(sdk
  SOURCES config.cpp connector.cpp emitter.cpp message_reader.cpp pending_echoes.cpp
  PUBLIC culvert::protocol culvert::support)
