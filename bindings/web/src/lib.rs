//! Carries JSON between the page and the study. `page/protocol.ts` describes it.

mod catalogue;
mod pictures;
mod session;

use serde_json::{Value as Json, json};
use session::Session;
use smc_cli::{Error, Spelling};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Takes part of an answer, while the rest is still to come.
    #[wasm_bindgen(js_name = smcUpdate)]
    fn update(json: &str);
}

/// The library, with the file that the user has opened.
#[wasm_bindgen]
#[derive(Default)]
pub struct Library(Session);

fn as_answer(result: Result<Json, Error>) -> String {
    result
        .unwrap_or_else(
            |error| json!({"refusal": error.spelt(Spelling::Keyword), "parameter": error.parameter()}),
        )
        .to_string()
}

#[wasm_bindgen]
impl Library {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps a data set, which `dataset` may then name.
    pub fn open(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.open(name, bytes);
    }

    pub fn answer(&mut self, request: &str) -> String {
        let (request, session) = (serde_json::from_str(request).unwrap_or(Json::Null), &mut self.0);
        as_answer(match request["kind"].as_str().unwrap_or_default() {
            "catalogue" => Ok(catalogue::catalogue()),
            "start" => catalogue::start(request["figure"].as_str().unwrap_or_default()),
            "picture" | "csv" => pictures::curves(session, &request),
            "why" => pictures::why(session, &request),
            "words" => session.words(&request["values"]),
            "listing" => session.listing(&request["values"]),
            "simulate" => session.simulate(&request["values"]),
            "check" => session.check(&request["values"]),
            "table" => session.table(request["command"].as_str().unwrap_or_default(), &request["values"]),
            other => Err(Error::Input(format!("there is no request `{other}`"))),
        })
    }
}
