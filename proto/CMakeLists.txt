# Two libraries, so that only code which makes or serves calls compiles gRPC's headers.
set(out "${CMAKE_CURRENT_BINARY_DIR}")
# Generated files define the same names.
set(CMAKE_UNITY_BUILD OFF)
set(messages record steps pipeline report problem call)

set(protos)
set(generated)
foreach(name IN LISTS messages ITEMS service)
  list(APPEND protos "${CMAKE_CURRENT_SOURCE_DIR}/sluice/v1/${name}.proto")
  list(APPEND generated "${out}/sluice/v1/${name}.pb.cc" "${out}/sluice/v1/${name}.pb.h")
endforeach()
set(stubs "${out}/sluice/v1/service.grpc.pb.cc" "${out}/sluice/v1/service.grpc.pb.h")

# sluice.desc keeps the comments, from which the step reference is generated.
add_custom_command(
  OUTPUT ${generated} "${out}/sluice.desc"
  COMMAND protobuf::protoc -I "${CMAKE_CURRENT_SOURCE_DIR}" --cpp_out "${out}" --include_imports
          --include_source_info --descriptor_set_out "${out}/sluice.desc" ${protos}
  DEPENDS ${protos})
add_custom_command(
  OUTPUT ${stubs}
  COMMAND protobuf::protoc -I "${CMAKE_CURRENT_SOURCE_DIR}" --grpc_out "${out}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
          "${CMAKE_CURRENT_SOURCE_DIR}/sluice/v1/service.proto"
  DEPENDS ${protos})

add_library(sluice_messages STATIC ${generated})
target_include_directories(sluice_messages SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}>")
target_link_libraries(sluice_messages PUBLIC protobuf::libprotobuf)

add_library(sluice_service STATIC ${stubs})
target_include_directories(sluice_service PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
target_link_libraries(sluice_service PUBLIC sluice_messages gRPC::grpc++)

set_target_properties(sluice_messages sluice_service PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(sluice_messages PROPERTIES EXPORT_NAME messages)
set_target_properties(sluice_service PROPERTIES EXPORT_NAME service)
install(TARGETS sluice_messages sluice_service EXPORT sluice INCLUDES DESTINATION include)
install(DIRECTORY "${out}/sluice" TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(DIRECTORY sluice TYPE INCLUDE)

# The standard health and reflection services, which are the server's alone.
set(standard_folder "${PROJECT_SOURCE_DIR}/server/rpc")
set(standard_protos)
set(standard)
foreach(name health reflection reflection_v1alpha)
  list(APPEND standard_protos "${standard_folder}/${name}.proto")
  list(APPEND standard ${name}.pb.cc ${name}.pb.h)
endforeach()
# `sluice health` needs a stub.
list(APPEND standard health.grpc.pb.cc health.grpc.pb.h)
add_custom_command(
  OUTPUT ${standard}
  COMMAND protobuf::protoc -I "${standard_folder}" --cpp_out "${out}" ${standard_protos}
  COMMAND protobuf::protoc -I "${standard_folder}" --grpc_out "${out}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" health.proto
  DEPENDS ${standard_protos})
add_library(sluice_standard_services STATIC ${standard})
target_link_libraries(sluice_standard_services PUBLIC sluice_service)
