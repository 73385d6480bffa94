# Lets `target` write `#include "NAME.inc"` for the text of the file at `path`, as a string literal.
function(sluice_embed target path name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  file(CONFIGURE OUTPUT "embedded/${name}.inc" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
