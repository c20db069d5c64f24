add_executable(ptx-forms Inputs/ptx-forms.c)
target_link_libraries(ptx-forms PRIVATE ptx_frontend)
