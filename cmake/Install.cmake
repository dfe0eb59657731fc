# find_package(terracut) then gives terracut::terracut, and each part as terracut::NAME.
include(CMakePackageConfigHelpers)

add_library(terracut INTERFACE)
add_library(terracut::terracut ALIAS terracut)
target_link_libraries(terracut INTERFACE terracut::jobs)

install(TARGETS terracut_program)
terracut_install_optional(terracut_program ${CMAKE_INSTALL_LIBDIR}/terracut ../${CMAKE_INSTALL_LIBDIR}/terracut)
get_property(parts GLOBAL PROPERTY terracut_parts)
list(REMOVE_ITEM parts terracut_cli)
install(TARGETS terracut ${parts} EXPORT terracut INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/terracut TYPE INCLUDE PATTERN cli EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/terracut)
install(EXPORT terracut NAMESPACE terracut:: FILE terracutTargets.cmake DESTINATION ${package_folder})
configure_file(cmake/terracutConfig.cmake.in terracutConfig.cmake @ONLY)
write_basic_package_version_file(terracutConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/terracutConfig.cmake ${PROJECT_BINARY_DIR}/terracutConfigVersion.cmake cmake/Dependencies.cmake
              cmake/PlainLibrary.cmake cmake/FindClp.cmake cmake/FindDeflate.cmake
              cmake/FindLASzip.cmake cmake/FindOpenCVParts.cmake cmake/FindTurboJPEG.cmake cmake/FindXNNPACK.cmake
        DESTINATION ${package_folder})
