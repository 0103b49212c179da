//! Words each reply for its reader. Messages mark the tools and arguments that they name: see [`Reader::word`].

use plkb_proto::*;

/// A reply, or a part of one, that holds messages for a person or a model.
pub trait Prose: Sized {
    fn word(&mut self, reader: Reader);

    fn worded(mut self, reader: Reader) -> Self {
        self.word(reader);
        self
    }
}

pub fn reader_of(caller: &Option<Caller>) -> Reader {
    caller.as_ref().map(Caller::reader).unwrap_or_default()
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
        }
    };
}

prose! {
    [detail, hint] in [Error, Finding, TestResult];
    [error] in [
        FolError, ReadLayersReply, SubscribeReply, SaveRuleBaseReply, GetRuleBaseReply, DeleteRuleBaseReply,
        CheckFormulasReply, GetAxiomsReply
    ];
    [error, warnings] in [
        QueryEnd, WatchReply, ListReply, SchemaReply, HistoryReply, PruneReply, ExplainReply, InterviewReply,
        ListPublishedReply, ListRuleBasesReply, RememberReply, ImportTableReply, ForgetReply, RecallReply, ReflectReply,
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
