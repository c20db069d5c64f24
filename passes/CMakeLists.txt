file(GLOB sources CONFIGURE_DEPENDS *.c waits/*.c)
add_library(ptx_passes STATIC ${sources})
target_link_libraries(ptx_passes PUBLIC ptx_ir)
