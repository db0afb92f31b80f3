//! `bind MODULE.wasm FOLDER` writes the module and its JavaScript, as `smc_bg.wasm` and `smc.js`.

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected a module and a folder".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("smc").web(true)?.omit_default_module_path(true).typescript(true);
    Ok(bindgen.remove_name_section(true).generate(folder)?)
}
