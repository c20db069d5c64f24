# libFuzzer targets, in the build with ASan: ./dev build --sanitize fuzz-NAME. Each compiles its libraries'
# sources again, with coverage counters.
if(NOT PTX2GCN_SANITIZE MATCHES address)
  return()
endif()

function(add_fuzzer name)
  add_executable(fuzz-${name} Inputs/${name}.c)
  foreach(library ${ARGN})
    set(folder $<TARGET_PROPERTY:${library},SOURCE_DIR>)
    target_sources(fuzz-${name} PRIVATE $<PATH:ABSOLUTE_PATH,$<TARGET_PROPERTY:${library},SOURCES>,${folder}>)
    target_include_directories(fuzz-${name} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
    target_link_libraries(fuzz-${name} PRIVATE ${library})
  endforeach()
  target_compile_options(fuzz-${name} PRIVATE -fsanitize=fuzzer -w)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer -static-libsan)
  set_target_properties(fuzz-${name} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

add_fuzzer(ptx ptx_ir ptx_frontend ptx_passes)
add_fuzzer(bundle abi)
add_fuzzer(cache ptx_driver)
add_fuzzer(container ptx_driver ptx_frontend)
add_fuzzer(elf_rewrite ptx_driver ptx_frontend)
