# In the order in which their top-level code must run. main.js starts the page, so it is last.
set(scripts columns dom bitmap styles trace links search lanes first_order view paint_rows
            paint_links paint excerpt details pointer keys lock_table order_graph lane_list legend
            story findings gaps headline dividers address main)
list(TRANSFORM scripts REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/page/\\0.js")

set(page_text "${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp")
add_custom_command(
  OUTPUT "${page_text}"
  COMMAND "${CMAKE_COMMAND}" "-DSCRIPTS=${scripts}" "-DOUTPUT=${page_text}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS embed.cmake page/page.html page/page.css ${scripts}
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_library(darter_timeline STATIC ${sources} "${page_text}")
target_link_libraries(darter_timeline PUBLIC darter_export)
