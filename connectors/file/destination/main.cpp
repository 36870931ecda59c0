#include "connectors/file/destination/file_destination.hpp"

int main(int argc, char** argv) {
  culvert::file::FileDestination destination;
  return culvert::run_connector(destination, argc, argv);
}
