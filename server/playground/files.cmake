# Compiles the files that the playground serves into the program, so that the page needs no network.
set(served_files "")

# Serves each of the files, which are relative to `folder`, at `prefix` and its name.
function(serve_files prefix folder)
  foreach(file IN LISTS ARGN)
    sluice_embed(sluice_playground "${folder}/${file}" "served${prefix}${file}")
    string(APPEND served_files "{\"${prefix}${file}\",\n#include \"served${prefix}${file}.inc\"\n},\n")
  endforeach()
  set(served_files "${served_files}" PARENT_SCOPE)
endfunction()

set(page "${CMAKE_CURRENT_LIST_DIR}/page")
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${page}" "${page}/*.html" "${page}/*.css" "${page}/*.js")
serve_files(/ "${page}" ${files})

serve_files(/codemirror/ "${CODEMIRROR_DIR}" lib/codemirror.js lib/codemirror.css
            addon/hint/show-hint.js addon/hint/show-hint.css addon/display/placeholder.js
            mode/yaml/yaml.js mode/javascript/javascript.js mode/protobuf/protobuf.js)

serve_files(/docs/ "${PROJECT_SOURCE_DIR}/docs" pipeline.schema.json steps.md)

set(examples "${PROJECT_SOURCE_DIR}/examples")
set(patterns pipeline.yaml *.json *.jsonl *.csv *.proto)
list(TRANSFORM patterns PREPEND "${examples}/*/")
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${examples}" ${patterns})
serve_files(/examples/ "${examples}" ${files})

file(CONFIGURE OUTPUT embedded/served_files.inc CONTENT "@served_files@" @ONLY)
