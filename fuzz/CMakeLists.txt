# build/fuzz/<reader> for each reader, under the address and undefined-behaviour sanitizers.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "SPLAT_FUZZ needs Clang's libFuzzer. Set CMAKE_CXX_COMPILER to clang++.")
endif()

set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(splat_base PUBLIC ${checks} -fsanitize=fuzzer-no-link -O1 -gline-tables-only)
target_compile_definitions(splat_base PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(splat_base PUBLIC ${checks})

add_library(splat_fuzz OBJECT models.cpp datasets.cpp capture.cpp runs.cpp scenes.cpp)
target_link_libraries(splat_fuzz PUBLIC splat_blocks)
foreach(reader IN ITEMS ply dot_splat spz zip sog glb
    colmap_binary colmap_text transforms realityscan metashape opensfm
    dataset_zip photo camera_list checkpoint
    ffmpeg_report found_model stages camera_tags renames render_mark photo_record history plan
    lpips_weights edits keyframes world)
  add_executable(fuzz_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE splat_fuzz)
  target_link_options(fuzz_${reader} PRIVATE
    -fsanitize=fuzzer LINKER:--defsym=LLVMFuzzerTestOneInput=fuzz_${reader})
  set_target_properties(fuzz_${reader} PROPERTIES OUTPUT_NAME ${reader})
endforeach()
