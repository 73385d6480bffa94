add_executable(write_reference write_reference.cc)
target_link_libraries(write_reference PRIVATE sluice_expr)
target_compile_definitions(write_reference PRIVATE DESCRIPTORS="${PROJECT_BINARY_DIR}/proto/sluice.desc")
