-- The globals that the sandbox offers; docs/lua.md lists them.
std = "lua51"
not_globals = {
  "_G", "_VERSION", "arg", "collectgarbage", "coroutine", "debug", "dofile", "gcinfo", "getfenv", "io",
  "load", "loadfile", "loadstring", "module", "newproxy", "os", "package", "setfenv",
}
max_line_length = 140
exclude_files = { "**/testdata/**", ".tools/**", "**/node_modules/**" }

files["**/stubs/*.lua"] = { unused = false, redefined = false, max_line_length = false }
