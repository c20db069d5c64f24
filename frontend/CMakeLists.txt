find_package(BISON 3.6 REQUIRED)
find_package(FLEX 2.6 REQUIRED)
bison_target(grammar grammar.y ${CMAKE_CURRENT_BINARY_DIR}/grammar.c
  DEFINES_FILE ${CMAKE_CURRENT_BINARY_DIR}/grammar.h COMPILE_FLAGS "-Wall -Werror")
flex_target(scanner scanner.l ${CMAKE_CURRENT_BINARY_DIR}/scanner.c)
add_flex_bison_dependency(scanner grammar)
set_source_files_properties(${BISON_grammar_OUTPUT_SOURCE} ${FLEX_scanner_OUTPUTS} PROPERTIES
  COMPILE_OPTIONS "-Wno-unused-but-set-variable;-Wno-unused-function;-Wno-unused-parameter;-Wno-sign-compare")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ptx_frontend STATIC ${sources} ${BISON_grammar_OUTPUTS} ${FLEX_scanner_OUTPUTS})
target_include_directories(ptx_frontend PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Each shared library would add to every start, so these are static where the system has them so.
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
find_library(LZ4_LIBRARY NAMES liblz4.a lz4 REQUIRED)
target_link_libraries(ptx_frontend PUBLIC ptx_ir abi ${ZSTD_LIBRARY} ${LZ4_LIBRARY})
