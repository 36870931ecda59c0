#include "connectors/file/source/file_source.hpp"

int main(int argc, char** argv) {
  culvert::file::FileSource source;
  return culvert::run_connector(source, argc, argv);
}
