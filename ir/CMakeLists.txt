file(GLOB sources CONFIGURE_DEPENDS *.c)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
add_library(ptx_ir STATIC ${sources})
target_include_directories(ptx_ir SYSTEM PUBLIC ${XXHASH_INCLUDE_DIR})
