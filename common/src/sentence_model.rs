//! What `plkb-embed`, which runs a sentence model, has in common with those who start it.
//!
//! It is given the model's folder, and prints an [`Outcome`] with a [`Description`]. Then it answers each [`Job`] on
//! its standard input with an [`Outcome`]. Each of these is one line of JSON.

use serde::{Deserialize, Serialize};

/// The program's name.
pub const PROGRAM: &str = "plkb-embed";
/// The model's shape.
pub const CONFIG_FILE: &str = "config.json";
/// Its vocabulary.
pub const TOKENIZER_FILE: &str = "tokenizer.json";
/// Its weights.
pub const WEIGHTS_FILE: &str = "model.safetensors";
/// If they are there, these say how to make one vector of a text's tokens, how many tokens to read, and what to put
/// before a question or a fact.
pub const OPTIONAL_FILES: [&str; 3] =
    ["1_Pooling/config.json", "sentence_bert_config.json", "config_sentence_transformers.json"];

/// A value, or why there is none.
pub type Outcome<T> = Result<T, String>;

/// What a model that has loaded says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Description {
    /// It gives each text a vector.
    Embedder {
        /// Vectors can be compared only if their models have the same.
        fingerprint: u32,
        /// The usual cosine of two texts that have nothing to do with each other.
        unrelated: f32,
    },
    /// It scores how well a text answers a question.
    Reranker,
}

/// One request.
#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// Gives a vector for each: a list of `i8`, of which only the direction counts.
    Questions(Vec<String>),
    /// The same for texts that are to be found.
    Facts(Vec<String>),
    /// Gives an `f32` for each fact, higher for a better answer.
    Rerank {
        /// What was asked.
        question: String,
        /// What may answer it.
        facts: Vec<String>,
    },
}
