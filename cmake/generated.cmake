# A library of the C++ messages of one .proto file, for tests and benchmarks.
function(sluice_generated name file)
  get_filename_component(path "${file}" ABSOLUTE)
  get_filename_component(folder "${path}" DIRECTORY)
  get_filename_component(stem "${path}" NAME_WE)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${out}")
  add_custom_command(
    OUTPUT "${out}/${stem}.pb.cc" "${out}/${stem}.pb.h"
    COMMAND protobuf::protoc -I "${folder}" --cpp_out "${out}" "${path}"
    DEPENDS "${path}")
  add_library(${name} STATIC EXCLUDE_FROM_ALL "${out}/${stem}.pb.cc")
  target_include_directories(${name} SYSTEM PUBLIC "${out}")
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
endfunction()
