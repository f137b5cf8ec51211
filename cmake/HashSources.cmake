# cmake -DOUT=FILE -DFILES=LIST -P HashSources.cmake: writes a source that defines their hash.
set(all "")
foreach(file IN LISTS FILES)
  file(SHA256 ${file} one)
  string(APPEND all ${one})
endforeach()
string(SHA256 hash "${all}")
file(WRITE ${OUT} "extern \"C\" const char cukiln_worker_hash[] = \"${hash}\";\n")
