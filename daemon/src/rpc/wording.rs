//! Words each reply for its reader. Messages mark the tools and arguments that they name: see [`Reader::word`].

use std::sync::Arc;

use plkb_proto::*;

use super::Daemon;
use crate::kb::Kb;

/// A reply, or a part of one, that holds messages for a person or a model.
pub trait Prose: Sized {
    fn word(&mut self, reader: Reader);

    fn worded(mut self, reader: Reader) -> Self {
        self.word(reader);
        self
    }

    /// Where it can tell its reader something more.
    fn warnings(&mut self) -> Option<&mut Vec<String>> {
        None
    }
}

/// Who a reply is for.
pub struct Audience {
    reader: Reader,
    /// Unless it is the operator: the agent, and where it may have news.
    agent: Option<(String, Arc<Kb>)>,
}

pub fn reader_of(caller: &Option<Caller>) -> Reader {
    caller.as_ref().map(Caller::reader).unwrap_or_default()
}

impl From<Reader> for Audience {
    fn from(reader: Reader) -> Self {
        Self { reader, agent: None }
    }
}

impl Daemon {
    pub fn audience(&self, caller: &Option<Caller>) -> Audience {
        let agent = caller.as_ref().filter(|it| !it.agent.is_empty()).map(|it| (it.agent.clone(), self.kb.clone()));
        Audience { reader: reader_of(caller), agent }
    }
}

impl Audience {
    /// Words a reply, and adds what an agent has yet to hear of disputes over its clauses.
    pub fn address<T: Prose>(&self, mut reply: T) -> T {
        if let Some((warnings, (agent, kb))) = reply.warnings().zip(self.agent.as_ref()) {
            warnings.extend(kb.take_notices(agent));
        }
        reply.worded(self.reader)
    }
}

impl Prose for String {
    fn word(&mut self, reader: Reader) {
        *self = reader.word(self);
    }
}

impl<T: Prose> Prose for Option<T> {
    fn word(&mut self, reader: Reader) {
        self.iter_mut().for_each(|part| part.word(reader));
    }
}

impl<T: Prose> Prose for Vec<T> {
    fn word(&mut self, reader: Reader) {
        self.iter_mut().for_each(|part| part.word(reader));
    }
}

/// Names the fields that hold messages. The others hold the user's own text, which stays as it is.
macro_rules! prose {
    ($([$($field:ident),+] in $messages:tt;)+) => { $(prose!(each [$($field),+] $messages);)+ };
    (each $fields:tt [$($message:ty),+]) => { $(prose!(one $fields $message);)+ };
    (one [$($field:ident),+] $message:ty) => {
        impl Prose for $message {
            fn word(&mut self, reader: Reader) {
                $(self.$field.word(reader);)+
            }

            $(prose!(field $field);)+
        }
    };
    (field warnings) => {
        fn warnings(&mut self) -> Option<&mut Vec<String>> {
            Some(&mut self.warnings)
        }
    };
    (field end) => {
        fn warnings(&mut self) -> Option<&mut Vec<String>> {
            self.end.as_mut()?.warnings()
        }
    };
    (field $other:ident) => {};
}

prose! {
    [detail, hint] in [Error, Finding, TestResult];
    [error] in [
        FolError, ReadLayersReply, SubscribeReply, SaveRuleBaseReply, GetRuleBaseReply, DeleteRuleBaseReply,
        CheckFormulasReply, GetAxiomsReply
    ];
    [error, warnings] in [
        QueryEnd, WatchReply, ListReply, SchemaReply, HistoryReply, PruneReply, ExplainReply, InterviewReply,
        ListRuleBasesReply, RememberReply, ImportTableReply, ForgetReply, RecallReply, ReflectReply,
        HydrateReply, TabulateReply, ExportReply, WorldsReply, ReadFormulasReply, SessionReply, AddSourceReply,
        AuditReply, OptimizeReply
    ];
    [error, warnings, hint] in [WriteReply];
    [error, warnings, findings] in [CheckReply];
    [error, warnings, prolog_warnings] in [ExecuteReply];
    [error, warnings, message] in [ProveReply, FindModelReply];
    [error, note, judgement] in [VerifyCommutativityReply];
    [error, warnings, results] in [TestRulesReply];
    [end] in [QueryReply];
}

/// No agent reads this one: the MCP server asks for it by itself.
impl Prose for ListPublishedReply {
    fn word(&mut self, reader: Reader) {
        self.error.word(reader);
        self.warnings.word(reader);
    }
}
