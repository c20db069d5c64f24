# PTX2GCN_SANITIZE instruments the project's own code. The runtime is the shared one, because our libraries
# are loaded by programs that are not instrumented; the tests link or preload PTX2GCN_SANITIZER_RUNTIME.
set(PTX2GCN_SANITIZE "" CACHE STRING "Sanitisers: address,undefined or thread (needs clang)")

if(PTX2GCN_SANITIZE)
  if(PTX2GCN_SANITIZE STREQUAL thread)
    set(runtime tsan)
  else()
    set(runtime asan)
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-resource-dir
    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_library(PTX2GCN_SANITIZER_RUNTIME NAMES clang_rt.${runtime}-x86_64 clang_rt.${runtime}
    PATHS ${resources}/lib/linux ${resources}/lib/${LLVM_HOST_TRIPLE} NO_DEFAULT_PATH REQUIRED)
  cmake_path(GET PTX2GCN_SANITIZER_RUNTIME PARENT_PATH runtime_folder)

  add_compile_options(-fsanitize=${PTX2GCN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
    -gline-tables-only)
  add_link_options(-fsanitize=${PTX2GCN_SANITIZE} -shared-libsan)
  list(APPEND CMAKE_INSTALL_RPATH ${runtime_folder})
endif()
