# Tells lit where this build is. A test folder with programs of its own to build has a CMakeLists.txt.
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
