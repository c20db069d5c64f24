# bin/ptx2gcn-info, with the execution tests that --self-test embeds.
find_package(Python 3.10 REQUIRED)
set(tools ${PROJECT_SOURCE_DIR}/test/tools)
set(tests
  scalar/integer-arithmetic.ops scalar/integer-bits.ops scalar/compare.ops scalar/video.ops scalar/arithmetic.ops
  scalar/mixed-modes.ops scalar/sign-and-order.ops scalar/divide.ops scalar/approximate.ops scalar/half.ops
  scalar/convert-integer.ops scalar/convert-float.ops memory/access.ops memory/atomics.ops memory/generic.ptx
  module/calls.ptx module/control.ptx module/variables.ptx threads/warp_forms.ptx threads/barriers.ptx
  threads/async.ptx threads/progress_shapes.ptx matrix/products.ptx)
list(TRANSFORM tests PREPEND ${PROJECT_SOURCE_DIR}/test/)
set(data ${CMAKE_CURRENT_BINARY_DIR}/self-test.bin)
add_custom_command(
  OUTPUT ${data}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${tools} ${Python_EXECUTABLE} -B
          ${CMAKE_CURRENT_SOURCE_DIR}/pack_self_test.py ${data} ${tests}
  DEPENDS pack_self_test.py ${tools}/check_kernel.py ${tools}/check_ops.py ${tools}/values.py ${tests}
  VERBATIM)
set_source_files_properties(self_test.c PROPERTIES OBJECT_DEPENDS ${data} COMPILE_DEFINITIONS
  "SELF_TEST_DATA=\"${data}\"")

add_executable(ptx2gcn-info api_support.c cuda_driver.c describe_file.c describe_machine.c json.c main.c self_test.c)
target_link_libraries(ptx2gcn-info PRIVATE ptx_driver ${Z_LIBRARY} ${CMAKE_DL_LIBS})
# For the C++ runtime's demangler.
set_target_properties(ptx2gcn-info PROPERTIES LINKER_LANGUAGE CXX)
install(TARGETS ptx2gcn-info COMPONENT runtime)
