# Builds build/darter.iso. GRUB's three cores are made once; only make-image runs again when a
# kernel changes. docs/darter.md describes the image's layout.

darter_find_tool(DARTER_GRUB_MKIMAGE grub-common grub-mkimage grub2-mkimage)
darter_find_tool(DARTER_XORRISO xorriso xorriso)
darter_find_tool(DARTER_MFORMAT mtools mformat)
darter_find_tool(DARTER_OBJCOPY binutils-x86-64-linux-gnu x86_64-linux-gnu-objcopy llvm-objcopy)

set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(common_modules
    cpuid echo halt iorw iso9660 memrw multiboot2 normal configfile reboot regexp serial sleep test
    datehook fat loadenv part_msdos)
set(efi_modules efi_gop font gfxterm)

function(grub_core platform package format file)
  set(directory "${DARTER_GRUB_DIR}/${platform}")
  if(NOT EXISTS "${directory}/kernel.img")
    message(FATAL_ERROR "GRUB's platform ${platform} is missing: install the package ${package}")
  endif()
  add_custom_command(
    OUTPUT "${out}/${file}"
    COMMAND "${DARTER_GRUB_MKIMAGE}" --directory "${directory}" --format ${format}
            --prefix /boot/grub --config "${CMAKE_CURRENT_SOURCE_DIR}/early.cfg"
            --output "${out}/${file}" ${common_modules} ${ARGN}
    DEPENDS early.cfg "${directory}/kernel.img"
    COMMENT "Making GRUB for ${platform}"
    VERBATIM)
endfunction()

grub_core(i386-pc grub-pc-bin i386-pc-eltorito bios.img biosdisk vbe)
grub_core(x86_64-efi grub-efi-amd64-bin x86_64-efi BOOTX64.EFI ${efi_modules} efi_uga)
grub_core(i386-efi grub-efi-ia32-bin i386-efi BOOTIA32.EFI ${efi_modules} efi_uga)
set(cores "${out}/bios.img" "${out}/BOOTX64.EFI" "${out}/BOOTIA32.EFI")
add_custom_target(grub DEPENDS ${cores})
find_file(DARTER_GRUB_FONT ascii.pf2 PATHS /usr/share/grub /usr/share/grub2 REQUIRED)

# user/ gives each architecture a target root_ARCH, which makes build/ARCH/root.tar.
file(GLOB user_programs CONFIGURE_DEPENDS user/CMakeLists.txt)
if(user_programs)
  add_subdirectory(user)
endif()

set(contents "")
foreach(arch IN LISTS DARTER_ARCHES)
  list(APPEND contents kernel_${arch} "${PROJECT_BINARY_DIR}/${arch}/kernel.elf")
  if(TARGET root_${arch})
    list(APPEND contents root_${arch} "${PROJECT_BINARY_DIR}/${arch}/root.tar")
  endif()
endforeach()

add_custom_command(
  OUTPUT "${PROJECT_BINARY_DIR}/darter.iso"
  COMMAND "${CMAKE_COMMAND}" -E env "OBJCOPY=${DARTER_OBJCOPY}" "GRUB_DIR=${DARTER_GRUB_DIR}"
          "GRUB_FONT=${DARTER_GRUB_FONT}"
          bash "${CMAKE_CURRENT_SOURCE_DIR}/make-image" "${PROJECT_BINARY_DIR}" ${DARTER_ARCHES}
  DEPENDS make-image grub.cfg grub ${cores} ${contents}
  COMMENT "Making darter.iso"
  VERBATIM)

add_custom_command(
  OUTPUT "${out}/replay-core.img"
  COMMAND "${DARTER_GRUB_MKIMAGE}" --directory "${DARTER_GRUB_DIR}/i386-pc" --format i386-pc --prefix /
          --config "${CMAKE_CURRENT_SOURCE_DIR}/replay.cfg" --output "${out}/replay-core.img"
          biosdisk boot gzio multiboot2
  DEPENDS replay.cfg
  COMMENT "Making GRUB for replays"
  VERBATIM)
set(images "${PROJECT_BINARY_DIR}/darter.iso")
foreach(arch IN LISTS DARTER_ARCHES)
  set(folder "${PROJECT_BINARY_DIR}/${arch}")
  add_custom_command(
    OUTPUT "${folder}/replay.img"
    COMMAND "${CMAKE_COMMAND}" -E env "OBJCOPY=${DARTER_OBJCOPY}" "GRUB_DIR=${DARTER_GRUB_DIR}"
            bash "${CMAKE_CURRENT_SOURCE_DIR}/make-replay-image" "${PROJECT_BINARY_DIR}" ${arch}
    DEPENDS make-replay-image "${out}/replay-core.img" kernel_${arch} "${folder}/kernel.elf"
            root_${arch} "${folder}/root.tar"
    COMMENT "Making ${arch}/replay.img"
    VERBATIM)
  list(APPEND images "${folder}/replay.img")
endforeach()
add_custom_target(image ALL DEPENDS ${images})

# `darter` makes images of custom kernels too, where GRUB's own packages may not be installed.
foreach(part boot.img boot_hybrid.img)
  configure_file("${DARTER_GRUB_DIR}/i386-pc/${part}" i386-pc/${part} COPYONLY)
endforeach()
configure_file("${DARTER_GRUB_FONT}" ascii.pf2 COPYONLY)
set(parts ascii.pf2 bios.img BOOTIA32.EFI BOOTX64.EFI replay-core.img)
set(DARTER_BOOT_PARTS ${parts} i386-pc PARENT_SCOPE)
list(TRANSFORM parts PREPEND "${out}/")
install(FILES ${parts} DESTINATION share/darter/iso)
install(DIRECTORY "${out}/i386-pc" DESTINATION share/darter/iso)

# Laid out as the build folder is, so that the tools find their way in either.
install(FILES "${PROJECT_BINARY_DIR}/darter.iso" DESTINATION share/darter)
foreach(arch IN LISTS DARTER_ARCHES)
  install(FILES "${PROJECT_BINARY_DIR}/${arch}/kernel.elf" "${PROJECT_BINARY_DIR}/${arch}/replay.img"
          DESTINATION share/darter/${arch})
endforeach()
