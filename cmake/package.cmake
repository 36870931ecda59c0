# Two Debian packages: culvert, and libculvert-dev for the SDK.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runtime for data connectors")
set(CPACK_PACKAGE_CONTACT "Unspecified" CACHE STRING "The packages' maintainer, which dpkg requires")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL programs sdk)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME culvert)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
# Our SQL needs a later version than the symbols that we link.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS "libsqlite3-0 (>= 3.39)")
# For third-party connectors.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS "ca-certificates, python3-venv")
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
    "Moves data from a source to a destination. It has connectors for PostgreSQL,
MySQL, SQLite and files, and runs Airbyte and Singer connectors.")

set(CPACK_DEBIAN_SDK_PACKAGE_NAME libculvert-dev)
set(CPACK_DEBIAN_SDK_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_SDK_PACKAGE_DEPENDS "libfmt-dev, libssl-dev")
set(CPACK_DEBIAN_SDK_DESCRIPTION "Headers and static libraries for writing connectors in C++.")

include(CPack)
