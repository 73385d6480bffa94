add_library(sluice_client STATIC src/client.cc src/duplex_call.cc src/messages.cc src/send_buffer.cc
                                 src/status.cc src/stream.cc src/text_slices.cc src/warnings.cc)
add_library(sluice::client ALIAS sluice_client)
target_include_directories(sluice_client
                           PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(sluice_client PUBLIC cxx_std_20)
target_link_libraries(
  sluice_client
  PUBLIC sluice_messages absl::statusor absl::time
  PRIVATE sluice_service Threads::Threads)
set_target_properties(sluice_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(sluice-config-version.cmake COMPATIBILITY SameMajorVersion)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/sluice")
install(TARGETS sluice_client EXPORT sluice INCLUDES DESTINATION include)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT sluice NAMESPACE sluice:: FILE sluice-targets.cmake DESTINATION "${package_dir}")
install(FILES sluice-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/sluice-config-version.cmake"
        DESTINATION "${package_dir}")
