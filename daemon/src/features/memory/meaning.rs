//! What the sentence models make of a question, and keeping the facts embedded.
//!
//! The models are looked up in the config at each use, so `plkb setup embeddings` needs no restart.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use plkb_common::config::Config;
use plkb_common::limits::Limits;
use plkb_common::sentence_model::{Description, Job, Outcome};

use super::index::Index;
use super::mirror::{Mirror, with_index, with_whole_index};
use super::models::{BACKGROUND, QUESTIONS, RERANKER, Runner};
use super::ranking::{Meaning, Question};
use super::vectors::{Vector, sentence, shortened};
use crate::error::Result;
use crate::kb::{Caller, Kb, Namespace};

/// A question embeds up to this many facts itself, so that what was just stored is found by meaning at once.
const BATCH_FACTS: usize = 64;
/// Writes that come within this time are embedded together.
const GATHERING: Duration = Duration::from_millis(50);
/// A reranker reads this many of the best matches, at about 10 ms each.
const RERANKED: usize = 20;
const NO_MODEL: &str = "Nothing has these words. To also find facts that say it in other words, add a sentence \
    model: run `plkb setup embeddings`.";

/// A namespace's task that embeds its facts.
#[derive(Default)]
pub struct Background {
    /// Whether a task has yet to start looking, and so will see what is stored now.
    is_queued: AtomicBool,
    running: tokio::sync::Mutex<()>,
}

/// What the reply to a search says of the models.
#[derive(Default)]
pub struct Remarks {
    pub pending: u64,
    warnings: Vec<String>,
    lacks_model: bool,
}

impl Remarks {
    pub fn warnings(mut self, found_nothing: bool) -> Vec<String> {
        self.warnings.extend((found_nothing && self.lacks_model).then(|| NO_MODEL.into()));
        self.warnings
    }
}

/// Adds to a question what the configured models say. One that fails only gives a warning.
pub async fn consult(kb: &Kb, caller: &Caller, namespace: &Arc<Namespace>, question: &mut Question) -> Result<Remarks> {
    let mut remarks = Remarks::default();
    let config = match Config::for_daemon() {
        Ok(config) => config,
        Err(cause) => {
            return Ok(Remarks { warnings: vec![format!("This search is by words only: {cause}")], ..remarks });
        }
    };
    let unusable = |folder: &Path, cause: String, setup: &str| {
        let outcome = if setup == "reranker" { "is not reranked" } else { "is by words only" };
        let folder = folder.display();
        format!(
            "This search {outcome}, since the model in {folder} cannot be used: {cause}. Run `plkb setup {setup}` again."
        )
    };
    remarks.lacks_model = config.embedding_model.is_none() && namespace.exists();
    if let Some(folder) = config.embedding_model {
        let embedder = Embedder { folder, limits: kb.limits.clone(), client: caller.client.clone() };
        match embedder.understand(namespace, question).await? {
            Ok(pending) => remarks.pending = pending,
            Err(cause) => remarks.warnings.push(unusable(&embedder.folder, cause, "embeddings")),
        }
    }
    if let Some(folder) = config.rerank_model {
        let best = |index: &Index| {
            let matches = question.matches(index)?.into_iter().take(RERANKED);
            matches.map(|hit| Ok((hit.number, sentence(&index.fact(hit.number)?.fact)))).collect()
        };
        let ((numbers, facts), _): ((Vec<i64>, _), _) = with_whole_index(namespace, &caller.client, best).await?;
        let job = Job::Rerank { question: shortened(&question.text), facts };
        match RERANKER.run::<Vec<f32>>(&folder, &kb.limits, &job).await {
            Ok((_, scores)) => question.reranked = numbers.into_iter().zip(scores).collect(),
            Err(cause) => remarks.warnings.push(unusable(&folder, cause, "reranker")),
        }
    }
    Ok(remarks)
}

/// Has the facts that lack a vector embedded, if there is a model. Returns at once.
pub fn embed_soon(namespace: &Arc<Namespace>, limits: &Limits, client: &str) {
    if namespace.observer::<Mirror>().embedding.is_queued.swap(true, Ordering::AcqRel) {
        return;
    }
    let (namespace, limits, client) = (Arc::downgrade(namespace), limits.clone(), client.to_owned());
    tokio::spawn(async move {
        tokio::time::sleep(GATHERING).await;
        let namespace = namespace.upgrade()?;
        let Background { is_queued, running } = &namespace.observer::<Mirror>().embedding;
        let _running = running.lock().await;
        is_queued.store(false, Ordering::Release);
        loop {
            let folder = Config::for_daemon().ok()?.embedding_model?;
            let embedder = Embedder { folder, limits: limits.clone(), client: client.clone() };
            let (facts, _) = with_index(&namespace, &client, |index| index.unembedded(BATCH_FACTS)).await.ok()?;
            if facts.is_empty() {
                return Some(());
            }
            let embedded = embedder.embed_facts(&BACKGROUND, &namespace, facts).await.ok()?;
            // The next question warns its caller, and has this tried again.
            embedded.inspect_err(|cause| tracing::debug!("{}: cannot embed: {cause}", namespace.name)).ok()?;
        }
    });
}

struct Embedder {
    folder: PathBuf,
    limits: Limits,
    client: String,
}

impl Embedder {
    /// Gives the question its meaning. Returns the number of facts that still lack a vector.
    async fn understand(&self, namespace: &Arc<Namespace>, question: &mut Question) -> Result<Outcome<u64>> {
        let (embedded, by_words) = tokio::join!(
            biased;
            self.embed(&QUESTIONS, Job::Questions(vec![shortened(&question.text)])),
            with_whole_index(namespace, &self.client, |index| question.look_up_words(index)),
        );
        question.by_words = Some(by_words?.0);
        let (fingerprint, unrelated, mut vectors) = match embedded {
            Ok(embedded) => embedded,
            Err(cause) => return Ok(Err(cause)),
        };
        let lacking = |index: &Index| {
            index.use_model(fingerprint)?;
            let count = index.unembedded_count()?;
            Ok((count, if count <= BATCH_FACTS as u64 { index.unembedded(BATCH_FACTS)? } else { Vec::new() }))
        };
        let ((mut pending, few), _) = with_whole_index(namespace, &self.client, lacking).await?;
        if !few.is_empty() {
            if let Err(cause) = self.embed_facts(&QUESTIONS, namespace, few).await? {
                return Ok(Err(cause));
            }
            pending = 0;
        } else if pending > 0 {
            embed_soon(namespace, &self.limits, &self.client);
        }
        question.meaning = vectors.pop().map(|vector| Meaning { vector, unrelated: unrelated.into() });
        Ok(Ok(pending))
    }

    async fn embed_facts(
        &self,
        runner: &Runner,
        namespace: &Namespace,
        facts: Vec<(i64, String)>,
    ) -> Result<Outcome<()>> {
        let job = Job::Facts(facts.iter().map(|(_, text)| text.clone()).collect());
        let (fingerprint, _, vectors) = match self.embed(runner, job).await {
            Ok(embedded) => embedded,
            Err(cause) => return Ok(Err(cause)),
        };
        let store = |index: &Index| {
            index.use_model(fingerprint)?;
            facts.iter().zip(&vectors).try_for_each(|((number, text), vector)| index.add_vector(*number, text, vector))
        };
        with_index(namespace, &self.client, store).await.map(|_| Ok(()))
    }

    async fn embed(&self, runner: &Runner, job: Job) -> Outcome<(u32, f32, Vec<Vector>)> {
        match runner.run(&self.folder, &self.limits, &job).await? {
            (Description::Embedder { fingerprint, unrelated }, vectors) => Ok((fingerprint, unrelated, vectors)),
            (Description::Reranker, _) => Err("it is a reranker".into()),
        }
    }
}
