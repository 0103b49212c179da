//! A model's folder, as Sentence Transformers lays it out, and what the model can do.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use plkb_common::sentence_model::{CONFIG_FILE, Description, OPTIONAL_FILES, Outcome, TOKENIZER_FILE};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::bert::{Bert, Linear, add};
use crate::tokens::Tokenizer;
use crate::weights::Weights;

/// Time grows with the square of a text's length, and the start of a text says most about it.
const MAX_TOKENS: usize = 256;
/// These have nothing to do with each other, so their vectors show what a model makes of that.
const UNRELATED: [&str; 6] = [
    "The invoice is due in March",
    "Owls hunt at night",
    "Restart the mail server",
    "She plays the cello",
    "Boil the rice for ten minutes",
    "The bridge is closed to lorries",
];
/// A model that finds them more alike than this is damaged.
const MAX_UNRELATED: f32 = 0.95;

pub struct Model {
    bert: Bert,
    tokenizer: Tokenizer,
    max_tokens: usize,
    /// Whether a text's vector is that of its first token, and not the mean of all.
    takes_first: bool,
    prompts: HashMap<String, String>,
    /// A reranker's last two steps.
    head: Option<[Linear; 2]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Family {
    model_type: String,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
}

/// Each of the optional files gives one of these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    pooling_mode_cls_token: bool,
    max_seq_length: Option<usize>,
    prompts: HashMap<String, String>,
}

impl Model {
    pub fn load(folder: &Path) -> Outcome<Self> {
        let Family { model_type, hidden_act, position_embedding_type } = read(folder, CONFIG_FILE)?;
        let features = [(Some(model_type), "bert"), (hidden_act, "gelu"), (position_embedding_type, "absolute")];
        if let Some(other) = features.into_iter().find_map(|(given, usual)| given.filter(|given| given != usual)) {
            return Err(format!("plkb runs only plain BERT models, and its {CONFIG_FILE} says {other:?}"));
        }
        let bert = Bert::load(read(folder, CONFIG_FILE)?, Weights::open(folder)?)?;
        let [pooling, length, prompts] = OPTIONAL_FILES
            .map(|name| if folder.join(name).exists() { read(folder, name) } else { Ok(Options::default()) });
        let width = bert.shape.hidden_size;
        let linear = |name, outputs| Linear::load(&bert.weights, name, width, outputs);
        let is_reranker = bert.weights.has("classifier.weight");
        Ok(Self {
            head: if is_reranker { Some([linear("pooler.dense", width)?, linear("classifier", 1)?]) } else { None },
            tokenizer: Tokenizer::new(read(folder, TOKENIZER_FILE)?)?,
            max_tokens: length?
                .max_seq_length
                .unwrap_or(MAX_TOKENS)
                .min(MAX_TOKENS)
                .min(bert.shape.max_position_embeddings),
            takes_first: pooling?.pooling_mode_cls_token,
            prompts: prompts?.prompts,
            bert,
        })
    }

    /// Tries the model, so that damage shows before it is used.
    pub fn describe(&self) -> Outcome<Description> {
        let texts = UNRELATED.map(String::from);
        if self.head.is_some() {
            let scores = self.score("When do owls hunt?", &texts[..2])?;
            return if scores[1] > scores[0] { Ok(Description::Reranker) } else { Err(damaged()) };
        }
        let vectors = self.embed_facts(&texts)?;
        let dot =
            |one: &[i8], other: &[i8]| one.iter().zip(other).map(|(&a, &b)| f32::from(a) * f32::from(b)).sum::<f32>();
        let cosine = |one, other| dot(one, other) / f32::sqrt(dot(one, one) * dot(other, other));
        let pairs = vectors.iter().enumerate().flat_map(|(at, one)| vectors[..at].iter().map(move |it| (one, it)));
        let cosines: Vec<f32> = pairs.map(|(one, other)| cosine(one, other)).collect();
        let unrelated = cosines.iter().sum::<f32>() / cosines.len() as f32;
        let values = vectors.iter().flatten().map(|value| u32::from(value.cast_unsigned()));
        let fingerprint = values.fold(0_u32, |hash, value| hash.wrapping_mul(31).wrapping_add(value));
        if unrelated < MAX_UNRELATED { Ok(Description::Embedder { fingerprint, unrelated }) } else { Err(damaged()) }
    }

    pub fn embed_questions(&self, texts: &[String]) -> Outcome<Vec<Vec<i8>>> {
        self.embed(texts, &["query"])
    }

    pub fn embed_facts(&self, texts: &[String]) -> Outcome<Vec<Vec<i8>>> {
        self.embed(texts, &["document", "passage"])
    }

    pub fn score(&self, question: &str, facts: &[String]) -> Outcome<Vec<f32>> {
        let [pooler, classifier] = self.head.as_ref().ok_or("it is not a reranker")?;
        let pairs: Vec<_> =
            facts.iter().map(|fact| self.tokenizer.encode(&[question, fact], self.max_tokens)).collect();
        let score = |tokens: &Vec<f32>| {
            let pooled: Vec<_> =
                pooler.apply(&tokens[..self.bert.shape.hidden_size]).into_iter().map(f32::tanh).collect();
            Some(classifier.apply(&pooled)[0]).filter(|score| score.is_finite()).ok_or_else(damaged)
        };
        self.bert.encode(&pairs)?.iter().map(score).collect()
    }

    fn embed(&self, texts: &[String], prompt_names: &[&str]) -> Outcome<Vec<Vec<i8>>> {
        let prompt = prompt_names.iter().find_map(|&name| self.prompts.get(name)).cloned().unwrap_or_default();
        let encode = |text: &String| self.tokenizer.encode(&[&(prompt.clone() + text)], self.max_tokens);
        let width = self.bert.shape.hidden_size;
        let pool = |tokens: &Vec<f32>| {
            let mut sum = vec![0.0; width];
            let count = if self.takes_first { 1 } else { usize::MAX };
            tokens.chunks(width).take(count).for_each(|vector| add(&mut sum, vector));
            as_bytes(&sum)
        };
        self.bert.encode(&texts.iter().map(encode).collect::<Vec<_>>())?.iter().map(pool).collect()
    }
}

/// The same direction in a quarter of the space. A cosine changes by about a thousandth.
fn as_bytes(vector: &[f32]) -> Outcome<Vec<i8>> {
    let most = vector.iter().fold(0.0, |most, value| value.abs().max(most));
    if most == 0.0 || !vector.iter().all(|value| value.is_finite()) {
        return Err(damaged());
    }
    Ok(vector.iter().map(|value| (value / most * f32::from(i8::MAX)).round() as i8).collect())
}

fn damaged() -> String {
    "its weights are damaged: it cannot tell one sentence from another".into()
}

fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Outcome<T> {
    let bytes = fs::read(folder.join(name)).map_err(|cause| format!("{name}: {cause}"))?;
    let text = plkb_common::text::decode(&bytes).map_err(|cause| format!("{name}: {cause}"))?;
    serde_json::from_str(&text).map_err(|cause| format!("{name}: {cause}"))
}
