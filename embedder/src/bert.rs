//! The BERT encoder: from tokens to a vector for each.

use plkb_common::sentence_model::Outcome;
use serde::Deserialize;

use crate::matrix::{View, add_product};
use crate::tokens::Token;
use crate::weights::{Table, Weights};

/// From `config.json`.
#[derive(Deserialize)]
pub struct Shape {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
}

pub struct Bert {
    pub shape: Shape,
    pub weights: Weights,
    /// These are half of a small model and most of a multilingual one, and a text needs few of their rows.
    words: Table,
    positions: Table,
    segments: Table,
    first_norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

pub struct Linear {
    /// A row for each input.
    weight: Vec<f32>,
    bias: Vec<f32>,
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn load(shape: Shape, weights: Weights) -> Outcome<Self> {
        let Shape { hidden_size: width, intermediate_size: wide, num_attention_heads: heads, .. } = shape;
        if width == 0 || wide == 0 || heads == 0 || width % heads != 0 {
            return Err("its sizes in config.json do not fit together".into());
        }
        let table = |name: &str, rows| weights.table(&format!("embeddings.{name}_embeddings.weight"), rows, width);
        let norm = |name: &str| -> Outcome<_> {
            let part = |part: &str| weights.tensor(&format!("{name}.LayerNorm.{part}"), &[width]);
            Ok(Norm { weight: part("weight")?, bias: part("bias")?, epsilon: shape.layer_norm_eps })
        };
        let layer = |number| {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let linear = |part: &str, inputs, outputs| Linear::load(&weights, &name(part), inputs, outputs);
            Ok(Layer {
                query: linear("attention.self.query", width, width)?,
                key: linear("attention.self.key", width, width)?,
                value: linear("attention.self.value", width, width)?,
                mix: linear("attention.output.dense", width, width)?,
                attention_norm: norm(&name("attention.output"))?,
                widen: linear("intermediate.dense", width, wide)?,
                narrow: linear("output.dense", wide, width)?,
                output_norm: norm(&name("output"))?,
            })
        };
        Ok(Self {
            words: table("word", shape.vocab_size)?,
            positions: table("position", shape.max_position_embeddings)?,
            segments: table("token_type", shape.type_vocab_size)?,
            first_norm: norm("embeddings")?,
            layers: (0..shape.num_hidden_layers).map(layer).collect::<Outcome<_>>()?,
            shape,
            weights,
        })
    }

    /// For each text, its tokens' vectors in a row. The texts share each matrix product, and need no padding.
    pub fn encode(&self, texts: &[Vec<Token>]) -> Outcome<Vec<Vec<f32>>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let mut state = Vec::new();
        for (position, token) in texts.iter().flat_map(|tokens| tokens.iter().enumerate()) {
            let mut vector = self.weights.row(&self.words, token.id)?;
            add(&mut vector, &self.weights.row(&self.positions, position)?);
            add(&mut vector, &self.weights.row(&self.segments, token.segment)?);
            state.append(&mut vector);
        }
        self.first_norm.apply(&mut state);
        for layer in &self.layers {
            let attended = self.attend(layer, &state, texts);
            add(&mut state, &layer.mix.apply(&attended));
            layer.attention_norm.apply(&mut state);
            let mut wide = layer.widen.apply(&state);
            wide.iter_mut().for_each(|value| *value = gelu(*value));
            add(&mut state, &layer.narrow.apply(&wide));
            layer.output_norm.apply(&mut state);
        }
        let mut values = state.into_iter();
        Ok(texts.iter().map(|tokens| values.by_ref().take(tokens.len() * self.shape.hidden_size).collect()).collect())
    }

    /// Each head of each token takes a weighted mean of the values of its own text.
    fn attend(&self, layer: &Layer, state: &[f32], texts: &[Vec<Token>]) -> Vec<f32> {
        let width = self.shape.hidden_size;
        let head_width = width / self.shape.num_attention_heads;
        let parts = [&layer.query, &layer.key, &layer.value].map(|linear| linear.apply(state));
        let (mut attended, mut text_start) = (vec![0.0; state.len()], 0);
        for length in texts.iter().map(Vec::len) {
            for start in (text_start..text_start + width).step_by(head_width) {
                let [queries, keys, values] =
                    parts.each_ref().map(|part| View::new(&part[start..], length, head_width, width));
                let mut shares = vec![0.0; length * length];
                add_product(&mut shares, length, (head_width as f32).sqrt().recip(), queries, keys.transposed());
                shares.chunks_mut(length).for_each(softmax);
                add_product(&mut attended[start..], width, 1.0, View::of_rows(&shares, length), values);
            }
            text_start += length * width;
        }
        attended
    }
}

impl Linear {
    pub fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Outcome<Self> {
        let by_output = weights.tensor(&format!("{name}.weight"), &[outputs, inputs])?;
        // Products are quicker this way round, which counts for one short question.
        let weight = (0..inputs).flat_map(|input| by_output[input..].iter().step_by(inputs).copied()).collect();
        Ok(Self { weight, bias: weights.tensor(&format!("{name}.bias"), &[outputs])? })
    }

    /// To each row.
    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let (inputs, outputs) = (self.weight.len() / self.bias.len(), self.bias.len());
        let mut result = self.bias.repeat(rows.len() / inputs);
        add_product(&mut result, outputs, 1.0, View::of_rows(rows, inputs), View::of_rows(&self.weight, outputs));
        result
    }
}

impl Norm {
    fn apply(&self, rows: &mut [f32]) {
        let width = self.weight.len();
        for row in rows.chunks_mut(width) {
            let mean = row.iter().sum::<f32>() / width as f32;
            let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / width as f32;
            let scale = (variance + self.epsilon).sqrt().recip();
            for ((value, weight), bias) in row.iter_mut().zip(&self.weight).zip(&self.bias) {
                *value = (*value - mean) * scale * weight + bias;
            }
        }
    }
}

pub fn add(sum: &mut [f32], more: &[f32]) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

fn softmax(row: &mut [f32]) {
    let most = row.iter().copied().fold(f32::MIN, f32::max);
    row.iter_mut().for_each(|value| *value = (*value - most).exp());
    let sum: f32 = row.iter().sum();
    row.iter_mut().for_each(|value| *value /= sum);
}

/// With formula 7.1.28 of Abramowitz and Stegun for erf. It calls nothing, so a loop over it is vectorised.
fn gelu(value: f32) -> f32 {
    const TERMS: [f32; 7] = [4.306_38e-5, 2.765_672e-4, 1.520_143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
    let size = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let erf = 1.0 - TERMS.iter().fold(0.0_f32, |sum, term| sum * size + term).powi(16).recip();
    0.5 * (value + value.abs() * erf)
}
