# What `darter` needs to build a kernel of its own for --lab, --with and --checked: the main build's
# objects, in build/ARCH/objects/, and build/ARCH/recipe.txt, which says how they were made. Both
# are installed, with the guest's sources, so the recipe holds no path into the checkout.

execute_process(COMMAND "${DARTER_CLANG}" -print-resource-dir
                OUTPUT_VARIABLE builtin OUTPUT_STRIP_TRAILING_WHITESPACE)
set(source_folders arch compat/include iso/user kernel ktr labs/runner/guest)

# keep_objects(ARCH NAMES OBJECTS [TARGET...]) puts each object in build/ARCH/objects/ by its name.
function(keep_objects arch names objects)
  list(GET names 0 first)
  string(MAKE_C_IDENTIFIER "keep_${arch}_${first}" target)
  set(stamp "${PROJECT_BINARY_DIR}/${arch}/${target}.stamp")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/keep-objects")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND bash "${script}" "${PROJECT_BINARY_DIR}/${arch}/objects" ${names} -- "${objects}"
    COMMAND touch "${stamp}"
    DEPENDS "${script}" ${objects} ${ARGN}
    COMMENT "Keeping objects for ${arch}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target} DEPENDS "${stamp}")
  add_dependencies(${target} ${ARGN})
  add_dependencies(image ${target})
  foreach(name IN LISTS names)
    get_filename_component(folder "${arch}/objects/${name}" DIRECTORY)
    install(FILES "${PROJECT_BINARY_DIR}/${arch}/objects/${name}" DESTINATION "share/darter/${folder}")
  endforeach()
endfunction()

# Keeps the object of each SOURCE of an object library as SOURCE.o. Sets the variables NAME_sources,
# with paths from the top of the tree, and NAME_objects.
function(keep_library arch target name)
  get_target_property(sources ${target} SOURCES)
  string(REPLACE "${PROJECT_SOURCE_DIR}/" "" sources "${sources}")
  list(TRANSFORM sources APPEND .o OUTPUT_VARIABLE objects)
  keep_objects(${arch} "${objects}" "$<TARGET_OBJECTS:${target}>" ${target})
  set(${name}_sources "${sources}" PARENT_SCOPE)
  set(${name}_objects "${objects}" PARENT_SCOPE)
endfunction()

foreach(arch IN LISTS DARTER_ARCHES)
  keep_library(${arch} kernel_objects_${arch} kernel)
  keep_library(${arch} user_lib_${arch} user)
  get_target_property(assembled_files kernel_${arch} ASSEMBLED)
  string(REPLACE "${PROJECT_BINARY_DIR}/${arch}/" "arch/" assembled "${assembled_files}")
  keep_objects(${arch} "${assembled}" "${assembled_files}" kernel_${arch})

  keep_library(${arch} check_objects_${arch} check)
  keep_library(${arch} user_check_${arch} user_check)

  set(shared ${DARTER_TARGET_${arch}} ${DARTER_FREESTANDING_FLAGS} ${DARTER_FRAME_FLAGS}
             -Wall -Wextra -ferror-limit=5 -fno-crash-diagnostics -fdebug-compilation-dir=.)
  set(out "${PROJECT_BINARY_DIR}/${arch}")
  # Any change to the recipe empties the cache, which is what compiler_version is for.
  file(GENERATE OUTPUT "${out}/recipe.txt" CONTENT "\
compiler=${DARTER_CLANG}
compiler_version=${CMAKE_CXX_COMPILER_VERSION}
builtin=${builtin}/
source_folders=${source_folders}
include_folders=.;arch/include/x86;arch/include/${arch};iso/user/lib;compat/include
flags=${shared};${DARTER_KERNEL_FLAGS_${arch}};-DKTR_OMIT=\"${DARTER_KTR_OMIT}\"
sources=${kernel_sources}
assembled=${assembled}
link=bash;kernel/link-kernel;${DARTER_LLD};${DARTER_NASM};${DARTER_NASM_FORMAT_${arch}}
checked_flags=${DARTER_CHECKED_FLAGS}
check_objects=${check_objects}
user_flags=${shared};${DARTER_USER_FLAGS}
user_sources=${user_sources}
user_check_objects=${user_check_objects}
program_flags=${DARTER_PROGRAM_FLAGS}
linker=${DARTER_LLD}
nasm=${DARTER_NASM}
nasm_format=${DARTER_NASM_FORMAT_${arch}}
user_link_flags=${DARTER_USER_LINK_FLAGS};-T;iso/user/lib/user.ld
objcopy=${DARTER_OBJCOPY}
boot_parts=${DARTER_BOOT_PARTS}
")
  install(FILES "${out}/recipe.txt" "${out}/root.tar" DESTINATION share/darter/${arch})
endforeach()

install(DIRECTORY arch compat iso kernel ktr DESTINATION share/darter/source USE_SOURCE_PERMISSIONS)
install(TARGETS darter-symbols DESTINATION lib/darter)
