# The files by which users' builds find us. They hold no path, so they serve the build tree and any install.
include(CMakePackageConfigHelpers)
set(lib ${PROJECT_BINARY_DIR}/lib)
configure_file(ptx2gcnConfig.cmake ${lib}/cmake/ptx2gcn/ptx2gcnConfig.cmake COPYONLY)
write_basic_package_version_file(${lib}/cmake/ptx2gcn/ptx2gcnConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(ptx2gcn.pc.in ${lib}/pkgconfig/ptx2gcn.pc @ONLY)
install(DIRECTORY ${lib}/cmake ${lib}/pkgconfig DESTINATION lib COMPONENT compiler)
