//! On macOS the module must leave Python's symbols to the interpreter, also when cargo alone builds it.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
