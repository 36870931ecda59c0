find_package(Boost 1.81 REQUIRED CONFIG)
find_library(BOOST_URL_LIBRARY NAMES libboost_url.a boost_url REQUIRED)
find_library(MARIADB_LIBRARY mariadb REQUIRED)
find_path(MARIADB_INCLUDE_DIR mariadb_version.h PATH_SUFFIXES mariadb REQUIRED)

culvert_library(mysql_client
  SOURCES connection.cpp server.cpp
  PUBLIC culvert::support
  PRIVATE Boost::headers ${BOOST_URL_LIBRARY} ${MARIADB_LIBRARY})
target_include_directories(culvert_mysql_client SYSTEM PRIVATE ${MARIADB_INCLUDE_DIR})

add_subdirectory(source)
add_subdirectory(destination)
