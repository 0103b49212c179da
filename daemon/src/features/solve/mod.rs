//! One-off programs and their rule bases. Only `using` knows the knowledge base.

mod rule_bases;
mod run;
mod using;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plkb_common::config::Config;
use plkb_common::limits::{
    DEFAULT_PROGRAM_RESULTS, DEFAULT_PROGRAM_TIMEOUT_MS, Limits, MAX_PROGRAM_RESULTS, MAX_SOLUTION_BYTES,
};
use plkb_proto::{
    DeleteRuleBaseReply, ExecuteReply, ExecuteRequest, GetRuleBaseReply, ListRuleBasesReply, SaveRuleBaseReply,
    SaveRuleBaseRequest,
};
use tokio::task::block_in_place;

use crate::engine::Zygote;
use crate::error::{Error, Result};
use crate::kb::{Caller, Kb};
use crate::protocol::Request;
use crate::protocol::reply::SyntaxCheck;
use crate::protocol::request::{Part, Run};
use rule_bases::{Name, RuleBases};
use run::run_program;

/// Reading a rule base runs none of it, so only a stalled machine takes this long.
const PARSE_TIME: Duration = Duration::from_secs(60);

pub struct Programs {
    limits: Limits,
    zygote: Arc<Zygote>,
    rule_bases: RuleBases,
}

impl Programs {
    pub fn new(kb_dir: &Path, config: &Config) -> Self {
        Self {
            limits: config.limits.clone(),
            zygote: Zygote::new(&config.limits),
            rule_bases: RuleBases::open(kb_dir, config),
        }
    }

    pub async fn execute(&self, kb: &Kb, caller: &Caller, request: ExecuteRequest) -> Result<ExecuteReply> {
        self.check(&request)?;
        let reading = Instant::now();
        let mut parts = self.read_rule_bases(&request.rule_bases)?;
        let rule_base_load_ms = reading.elapsed().as_millis() as u64;
        let rule_bases_used = parts.iter().filter_map(|part| part.name.clone()).collect();
        let time_limit = Duration::from_millis(self.limits.timeout_or(request.timeout_ms, DEFAULT_PROGRAM_TIMEOUT_MS));
        let (facts, warnings) = using::answers(kb, caller, &request.using, time_limit).await?;
        parts.extend(facts);
        parts.push(Part { name: None, text: request.prolog_code });
        // Anywhere but at the start of the source, a byte-order mark would be a syntax error.
        for part in parts.iter_mut().filter(|part| part.text.starts_with('\u{feff}')) {
            part.text.remove(0);
        }
        let or = |given: u64, default: u64| if given == 0 { default } else { given };
        let run = Run {
            parts,
            query: request.query,
            max_results: or(request.max_results, DEFAULT_PROGRAM_RESULTS) as usize,
            max_bytes: or(request.max_bytes, MAX_SOLUTION_BYTES).min(MAX_SOLUTION_BYTES) as usize,
            trace: request.trace,
            values_as_text: request.values_as_text,
            seconds: time_limit.as_secs_f64(),
        };
        let mut reply = run_program(&run, &mut self.zygote.fork(&caller.client).await?).await?;
        reply.warnings.splice(0..0, warnings);
        Ok(ExecuteReply { rule_bases_used, rule_base_load_ms, ..reply })
    }

    fn check(&self, request: &ExecuteRequest) -> Result<()> {
        let max_term_bytes = self.limits.max_term_bytes;
        if request.query.trim().is_empty() {
            Err(Error::invalid_argument("query", "it is empty").hint("Send a goal, or `true` to only load the code."))
        } else if request.query.len() as u64 > max_term_bytes {
            Err(Error::too_large("the query", "maxTermBytes", max_term_bytes).argument("query"))
        } else if request.max_results > MAX_PROGRAM_RESULTS {
            Err(Error::invalid_argument("max_results", format!("it is at most {MAX_PROGRAM_RESULTS}")))
        } else {
            Error::check_time("timeout_ms", request.timeout_ms, &self.limits)
        }
    }

    /// In order, each once.
    pub fn read_rule_bases(&self, names: &[String]) -> Result<Vec<Part>> {
        let mut parts: Vec<Part> = Vec::new();
        for name in names {
            if parts.iter().all(|part| part.name.as_ref() != Some(name)) {
                let text = block_in_place(|| self.rule_bases.read(&Name::new(name)?))?;
                parts.push(Part { name: Some(name.clone()), text });
            }
        }
        Ok(parts)
    }

    pub async fn save(&self, client: &str, request: SaveRuleBaseRequest) -> Result<SaveRuleBaseReply> {
        let name = Name::new(&request.name)?;
        rule_bases::check_size(&name, request.content.len())?;
        let parse = Request::Parse { text: request.content.trim_start_matches('\u{feff}') };
        let parsed: SyntaxCheck = self.zygote.fork(client).await?.start(&parse, PARSE_TIME).await?.reply().await?;
        if let Some(fault) = parsed.fault {
            return Err(Error::from(fault).argument("content"));
        }
        let created = block_in_place(|| self.rule_bases.write(&name, request.content.as_bytes()))?;
        Ok(SaveRuleBaseReply { error: None, created })
    }

    pub fn list(&self) -> Result<ListRuleBasesReply> {
        let (rule_bases, warnings) = block_in_place(|| self.rule_bases.list())?;
        Ok(ListRuleBasesReply { error: None, rule_bases, warnings })
    }

    pub fn get(&self, name: &str) -> Result<GetRuleBaseReply> {
        let content = block_in_place(|| self.rule_bases.read(&Name::new(name)?))?;
        Ok(GetRuleBaseReply { error: None, content })
    }

    pub fn delete(&self, name: &str) -> Result<DeleteRuleBaseReply> {
        block_in_place(|| self.rule_bases.delete(&Name::new(name)?))?;
        Ok(DeleteRuleBaseReply::default())
    }
}
