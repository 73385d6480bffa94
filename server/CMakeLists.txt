# Each folder is one library, and may use only those above it.
function(sluice_layer folder)
  get_filename_component(name "${folder}" NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cc")
  list(FILTER sources EXCLUDE REGEX "/(main\\.cc|worker/[^/]*)$")
  add_library(sluice_${name} STATIC ${sources})
  target_include_directories(sluice_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(sluice_${name} PUBLIC ${ARGN})
endfunction()

sluice_layer(base sluice_messages Threads::Threads absl::cleanup absl::flat_hash_map
             absl::flat_hash_set absl::statusor absl::strings absl::time)
# Highway has these files include themselves, once for each instruction set.
file(GLOB masks CONFIGURE_DEPENDS base/masks/*.cc)
set_source_files_properties(${masks} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
sluice_layer(record sluice_base simdjson::simdjson ICU::uc ICU::i18n "${DECIMAL_LIBRARY}")
sluice_layer(codec sluice_record ZLIB::ZLIB PkgConfig::zstd)
target_compile_definitions(sluice_codec PRIVATE ZLIB_CONST)
sluice_layer(expr sluice_record PkgConfig::regex OpenSSL::Crypto "${PHONE_LIBRARY}")
sluice_layer(store sluice_expr)
sluice_layer(state sluice_store sluice_codec)
sluice_layer(files sluice_state)
sluice_layer(script sluice_store)
sluice_layer(pipeline sluice_codec yaml-cpp PkgConfig::regex)
sluice_layer(typing sluice_expr sluice_pipeline)
sluice_layer(steps sluice_script sluice_state sluice_typing)
sluice_layer(engine/plan sluice_files sluice_steps)
sluice_layer(engine/catalogue sluice_plan OpenSSL::Crypto)
sluice_layer(engine/output sluice_catalogue)
sluice_layer(engine/exec sluice_output)
sluice_layer(engine/shard sluice_exec)
sluice_layer(engine/session sluice_shard)
add_library(sluice_engine ALIAS sluice_session)
sluice_generated(sluice_ext_proc mesh/ext_proc.proto)
sluice_layer(mesh sluice_engine sluice_ext_proc)
sluice_layer(rpc sluice_mesh sluice_service sluice_standard_services OpenSSL::SSL prometheus-cpp::core
             PkgConfig::http ZLIB::ZLIB)
sluice_layer(cli sluice_rpc sluice_client CLI11::CLI11)
sluice_layer(playground sluice_cli)

# Nothing refers to these services' descriptors, which reflection looks up by name.
target_link_options(sluice_rpc PUBLIC -Wl,--undefined=descriptor_table_sluice_2fv1_2fservice_2eproto
                    -Wl,--undefined=descriptor_table_reflection_5fv1alpha_2eproto)

include(playground/files.cmake)

add_executable(sluice cli/main.cc)
target_link_libraries(sluice PRIVATE sluice_playground)
target_compile_definitions(sluice PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
install(TARGETS sluice COMPONENT server)

# The only program that links JavaScriptCore. The server finds it at this place beside itself.
set(worker_dir libexec/sluice)
add_library(sluice_confinement STATIC script/worker/confinement.cc)
target_include_directories(sluice_confinement PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(sluice_confinement PRIVATE PkgConfig::seccomp)
add_executable(sluice-script script/worker/main.cc script/worker/scope.cc script/worker/icu_bundle.cc
                             script/worker/js_string.cc script/worker/system_zones.cc script/worker/zone_file.cc)
target_link_libraries(sluice-script PRIVATE sluice_confinement PkgConfig::javascript ICU::uc Threads::Threads)
sluice_embed(sluice-script "${CMAKE_CURRENT_SOURCE_DIR}/script/worker/harness.js" harness.js)
set_target_properties(sluice-script PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                               "${PROJECT_BINARY_DIR}/${worker_dir}")
add_dependencies(sluice sluice-script)
install(TARGETS sluice-script DESTINATION ${worker_dir} COMPONENT server)
