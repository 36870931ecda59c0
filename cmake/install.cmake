# The C++ SDK, as the package Culvert. Programs install themselves; see culvert_program.

include(CMakePackageConfigHelpers)

set(sdk_libraries culvert_sdk culvert_protocol culvert_support)
set(sdk_include_folder ${CMAKE_INSTALL_INCLUDEDIR}/culvert)
set(sdk_config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Culvert)

target_compile_features(culvert_protocol INTERFACE cxx_std_20)
install(TARGETS ${sdk_libraries} EXPORT CulvertTargets
        ARCHIVE COMPONENT sdk
        INCLUDES DESTINATION ${sdk_include_folder})
install(EXPORT CulvertTargets NAMESPACE culvert:: DESTINATION ${sdk_config_folder} COMPONENT sdk)

foreach(folder connectors/sdk protocol support)
  file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.hpp)
  # Their libraries are not part of the SDK.
  list(FILTER headers EXCLUDE REGEX "/support/(parallel|sqlite)\\.hpp$")
  install(FILES ${headers} DESTINATION ${sdk_include_folder}/${folder} COMPONENT sdk)
endforeach()

write_basic_package_version_file(CulvertConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/CulvertConfig.cmake ${PROJECT_BINARY_DIR}/CulvertConfigVersion.cmake
        DESTINATION ${sdk_config_folder} COMPONENT sdk)

install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
