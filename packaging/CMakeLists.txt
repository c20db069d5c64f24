# Completes each installed component (libraries from the toolchain, man pages, licences), and describes the
# packages to CPack. This folder comes last, so that its install rules see the other folders' files.

# The commands of each component, and the conda-forge packages whose code it contains.
set(compiler_commands ptx2gcn)
set(compiler_contains llvmdev lld rocm-device-libs zstd lz4-c libzlib xxhash libmsgpack-c)
set(runtime_commands ptx2gcn-run ptx2gcn-info)
set(runtime_contains rocr-runtime zstd lz4-c xxhash libmsgpack-c)
set(simulator_commands "")
set(simulator_contains llvmdev rocr-runtime zstd libzlib libmsgpack-c)

set(compiler_package ptx2gcn)
set(runtime_package ptx2gcn-runtime)
set(simulator_package ptx2gcn-simulator)

# A system's libraries stay where they are. Those of a conda environment travel with the install.
if(IS_DIRECTORY ${LLVM_INSTALL_PREFIX}/conda-meta)
  set(toolchain ${LLVM_INSTALL_PREFIX})
endif()

# conda keeps licences in its package cache, which may be emptied later, so the build keeps a copy.
function(install_licence name destination component)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/licenses/${name})
  file(GLOB record "${toolchain}/conda-meta/${name}-[0-9]*.*-*.json")
  if(record AND NOT EXISTS ${copy})
    file(READ ${record} json)
    string(JSON source GET "${json}" link source)
    if(EXISTS ${source}/info/licenses)
      file(COPY ${source}/info/licenses/ DESTINATION ${copy})
    endif()
  endif()
  if(EXISTS ${copy})
    install(DIRECTORY ${copy} DESTINATION ${destination} COMPONENT ${component})
  else()
    install(CODE "message(FATAL_ERROR \"conda's cache no longer has the licence of ${name}; reinstall it\")"
            COMPONENT ${component})
  endif()
endfunction()

foreach(component compiler runtime simulator)
  set(documents share/doc/${${component}_package})
  install(FILES ../LICENSE DESTINATION ${documents} RENAME copyright COMPONENT ${component})
  install(CODE "include([[${CMAKE_CURRENT_SOURCE_DIR}/finish_install.cmake]])" COMPONENT ${component})
  foreach(command IN LISTS ${component}_commands)
    install(CODE "install_man_page([[${PROJECT_BINARY_DIR}]] ${command} ${PROJECT_VERSION})" COMPONENT ${component})
  endforeach()
  if(toolchain)
    install(CODE "bundle_libraries([[${toolchain}]] ${component})" COMPONENT ${component})
    foreach(name IN LISTS ${component}_contains)
      install_licence(${name} ${documents}/third-party ${component})
    endforeach()
    install(DIRECTORY ${toolchain}/share/licenses/libstdc++ DESTINATION ${documents}/third-party
            COMPONENT ${component})
  endif()
endforeach()
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/ptx2gcn COMPONENT compiler)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/ptx2gcn USE_SOURCE_PERMISSIONS COMPONENT compiler)

set(oldest_glibc 2.34) # the toolchain's sysroot
set(oldest_rocm 5.7)
set(needs "Needs glibc ${oldest_glibc} or later, and ROCm ${oldest_rocm} or later to run on a GPU.")

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME ptx2gcn-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_CONTACT "ptx2gcn")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Run CUDA programs on AMD GPUs")
set(CPACK_COMPONENTS_ALL compiler runtime simulator)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME ${compiler_package})
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME ${runtime_package})
set(CPACK_DEBIAN_SIMULATOR_PACKAGE_NAME ${simulator_package})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${oldest_glibc})")
set(CPACK_DEBIAN_SIMULATOR_PACKAGE_DEPENDS "${CPACK_DEBIAN_PACKAGE_DEPENDS}, ${runtime_package} (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_COMPILER_PACKAGE_RECOMMENDS "${runtime_package} (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS ${simulator_package})
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "libhsa-runtime64-1 (>= ${oldest_rocm}) | hsa-rocr")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_COMPILER_DESCRIPTION "The compiler, from PTX and CUDA programs to AMD code objects.\n${needs}")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The launcher and the CUDA libraries that a compiled program needs. The libraries
are outside the loader's search path, so they never hide an NVIDIA driver.\n${needs}")
set(CPACK_DEBIAN_SIMULATOR_DESCRIPTION "The simulator, which runs AMD GPU machine code on the CPU.
Needs glibc ${oldest_glibc} or later, and no ROCm.")
include(CPack)
