# Builds build/ARCH/kernel.elf from every source file under kernel/, ktr/ and the machine's arch/.
# A new file needs no change here. kernel/check/, which serves checked code, and kernel/labs/ are
# left out.

# Flags meant for the host (CXXFLAGS, the build type) must not reach the kernel.
set(CMAKE_CXX_FLAGS "")
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_CXX_FLAGS_${build_type} "")

function(assemble arch source objects_variable)
  file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}" "${source}")
  string(REPLACE "/" "_" flat_name "${name}")
  set(object "${PROJECT_BINARY_DIR}/${arch}/${flat_name}.o")
  file(GLOB_RECURSE includes CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/arch/*.inc")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${DARTER_NASM}" -f ${DARTER_NASM_FORMAT_${arch}} -o "${object}" "${name}"
    DEPENDS "${source}" ${includes}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    VERBATIM)
  set(${objects_variable} ${${objects_variable}} "${object}" PARENT_SCOPE)
endfunction()

set(root "${PROJECT_SOURCE_DIR}")

function(kernel_objects target arch)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE "${root}/arch/include/x86"
                             "${root}/arch/include/${arch}" "${root}/compat/include")
  target_compile_options(${target} PRIVATE ${DARTER_TARGET_${arch}}
                         ${DARTER_FREESTANDING_FLAGS} ${DARTER_FRAME_FLAGS} ${DARTER_KERNEL_FLAGS_${arch}})
  if(DARTER_WERROR)
    list(TRANSFORM DARTER_UNUSED_SUBGROUPS PREPEND -Werror= OUTPUT_VARIABLE errors_again)
    target_compile_options(${target} PRIVATE ${errors_again})
  endif()
  target_compile_definitions(${target} PRIVATE "KTR_OMIT=\"${DARTER_KTR_OMIT}\"")
endfunction()

# These run at every step of a search, and QEMU is slow to call and return. None of their inner
# functions looks at its own frame, so the compiler may inline them as it likes.
set_source_files_properties(check/bounds.cpp check/loop.cpp check/explore/actors.cpp
                            check/explore/choice.cpp PROPERTIES COMPILE_OPTIONS -finline-functions)

foreach(arch IN LISTS DARTER_ARCHES)
  set(out "${PROJECT_BINARY_DIR}/${arch}")
  file(MAKE_DIRECTORY "${out}")

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS
       "${root}/kernel/*.cpp" "${root}/ktr/*.cpp" "${root}/arch/x86/*.cpp" "${root}/arch/${arch}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/kernel/(check/.*|labs/[^/]*/[^/]*)$")
  file(GLOB arch_sources CONFIGURE_DEPENDS "${root}/arch/*.cpp")
  list(APPEND sources ${arch_sources})
  kernel_objects(kernel_objects_${arch} ${arch} ${sources})
  # `darter` links these only into a kernel with checked files.
  file(GLOB_RECURSE checker CONFIGURE_DEPENDS "${root}/kernel/check/*.cpp")
  kernel_objects(check_objects_${arch} ${arch} ${checker})

  set(assembled "")
  file(GLOB_RECURSE assembly CONFIGURE_DEPENDS "${root}/arch/x86/*.asm" "${root}/arch/${arch}/*.asm")
  foreach(source IN LISTS assembly)
    assemble(${arch} "${source}" assembled)
  endforeach()
  # The host quotes a source file only if it has the checksum that the kernel carries.
  file(GLOB_RECURSE quoted CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/kernel/*" "${root}/ktr/*"
       "${root}/arch/*" "${root}/iso/user/*")
  list(FILTER quoted INCLUDE REGEX "^[-_./A-Za-z0-9]*[.](c|cpp|h)$")
  list(TRANSFORM quoted PREPEND "${root}/" OUTPUT_VARIABLE quoted_paths)
  add_custom_command(
    OUTPUT "${out}/sources.o"
    COMMAND md5sum ${quoted} > "${out}/sources.md5"
    COMMAND "${DARTER_NASM}" -f ${DARTER_NASM_FORMAT_${arch}} -I "${out}/" -DNAME=.debug_darter_sources
            "-DFILE='sources.md5'" -o "${out}/sources.o" kernel/debug/carried.asm
    DEPENDS ${quoted_paths} debug/carried.asm
    WORKING_DIRECTORY "${root}"
    COMMENT "Listing the sources of ${arch}"
    VERBATIM)
  list(APPEND assembled "${out}/sources.o")
  set(objects "$<TARGET_OBJECTS:kernel_objects_${arch}>" ${assembled})

  file(GLOB scripts CONFIGURE_DEPENDS "${root}/arch/x86/*.ld" "${root}/arch/${arch}/*.ld")
  set(link bash kernel/link-kernel "${DARTER_LLD}" "${DARTER_NASM}" ${DARTER_NASM_FORMAT_${arch}}
           "$<TARGET_FILE:darter-symbols>" ${arch})
  add_custom_command(
    OUTPUT "${out}/kernel.elf"
    COMMAND ${link} "${out}" ${objects}
    DEPENDS kernel_objects_${arch} darter-symbols ${objects} ${scripts} link-kernel
    WORKING_DIRECTORY "${root}"
    COMMENT "Linking ${arch}/kernel.elf"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(kernel_${arch} ALL DEPENDS "${out}/kernel.elf")
  # For host-tools/darter/build/recipe.cmake.
  set_target_properties(kernel_${arch} PROPERTIES ASSEMBLED "${assembled}")
endforeach()
