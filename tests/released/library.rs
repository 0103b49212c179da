//! The Rust library's released interface. If this file stops compiling, so do programs written against a release.
//!
//! Add to it when the library grows, and change nothing that is here. Wire messages may gain fields, so programs
//! build them with `..Default::default()`; `grpc.txt` holds those fields.

use std::borrow::Cow;
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use plkb::llm::{self, Model, Provider, Source};
use plkb::memory::formats::{self, Format};
use plkb::memory::{Export, Solutions, facts, patterns};
use plkb::proto::kb_client::KbClient;
use plkb::proto::{self, *};
use plkb::tables::{self, Column, Decimal, EqualRows, Header, Table, TableError};
use plkb::tools::{self, AnswerForm, Arguments, Call, Effect, Param, Question, Reply, Tool, Toolset};
use plkb::{Answer, Client, Error, FormulaError, Options, Outcome, Replies, Result, Rows, Upload};
use plkb::{integers, rpc, systemd, values};
use plkb_common::config::Config;
use plkb_common::locate::Place;
use plkb_tests::Rig;
use serde_json::{Map, Value, json};

type Fol<T> = Result<T, FormulaError>;
type Object = Map<String, Value>;

/// Each path must name an item of this type.
macro_rules! has_type {
    ($($type:ty => $($item:expr),+;)+) => { $($(#[allow(clippy::type_complexity)] const _: $type = $item;)+)+ };
}

/// Each async function must take these types and give that one, in a future that `$check` takes.
macro_rules! awaits {
    ($check:ident: $($function:path: ($($input:ty),+) => $output:ty;)+) => {
        $(const _: fn() = || $check(async { let _: $output = $function($(any::<$input>()),+).await; });)+
    };
}

/// Each struct must have these public fields. Without `and ..`, it must have no others: programs may list them all.
macro_rules! has_fields {
    ($($struct:path { $($field:ident: $type:ty),+ } $(and $more:tt)?;)+) => {
        $(const _: fn($struct) = |$struct { $($field,)+ $($more)? }| { $(let _: $type = $field;)+ };)+
    };
}

/// Each enum must have these variants and no others: programs may match them all.
macro_rules! has_variants {
    ($($enum:ty => $variants:pat,)+) => { $(const _: fn($enum) = |value| match value { $variants => {} };)+ };
}

fn any<T>() -> T {
    unreachable!("only compiled")
}

fn sendable(_: impl Send) {}

const fn shared<T: Clone + Debug + Send + Sync>() {}
const fn plain<T: Copy + Debug + PartialEq>() {}
const fn error<T: std::error::Error + Into<Error>>() {}

has_type! {
    () => shared::<(Client, Options, Error, FormulaError, Answer, Upload, Reply, Question, Param, Arguments)>();
    () => shared::<(Model, tables::Options)>(), error::<Error>(), error::<FormulaError>(), error::<TableError>();
    () => plain::<(Outcome, Effect, Toolset, Format, Source, Provider, Decimal, EqualRows, Header)>();

    fn() -> Options => Options::default;
    fn(Options) -> Result<Client> => Client::new;
    fn(&Client, &str) -> Client => Client::in_namespace, Client::with_note;
    fn(&Client) -> Client => Client::without_autostart, Client::with_whole_replies;
    fn(&Client) -> Option<Caller> => Client::caller, Client::writer;
    fn(&Client) -> &Place => Client::place;
    fn(&Client) -> &Config => Client::config;
    fn(&Client) -> Option<&str> => Client::agent;
    fn(&Client) -> bool => Client::values_as_text, Client::autostarts;
    fn(&Client, u64) -> u64 => Client::query_timeout_ms;
    fn(&Client) -> Option<u32> => Client::daemon_pid;
    fn(&str) -> Option<PathBuf> => plkb::sibling_program;
    fn(&Rows) -> &[String] => Rows::columns;
    fn(&Rows) -> Option<&QueryEnd> => Rows::end;
    fn(Replies<WatchReply>) -> Replies<WatchReply> => Replies::without_deadline;

    fn(&str, String) -> Error => Error::new;
    fn(&'static str) -> Error => Error::invalid;
    fn(&str, u64, &str) -> Error => Error::too_large;
    fn(&Path, &io::Error) -> Error => Error::io;
    fn(Error, String) -> Error => Error::with_hint;
    fn(&mut Option<proto::Error>, &mut Vec<String>) -> Result<()> => Error::check;
    fn(&Error) -> Outcome => Error::outcome;
    fn(&Error) -> Value => Error::to_json;
    fn(proto::Error) -> Error => Error::from;
    fn(&mut Error) -> &mut proto::Error => std::ops::DerefMut::deref_mut;
    fn(Error) -> FormulaError => FormulaError::from;
    fn(FolError) -> FormulaError => FormulaError::from;
    fn(bool) -> Outcome => Outcome::of;

    fn(&Term) -> Value => values::json;
    fn(&Term) -> String => values::text;
    fn(&Value) -> String => values::plain;
    fn(&[String], &Row) -> Value => values::row;
    fn(&[String], &[Row]) -> Value => values::rows;
    fn(&[Binding]) -> Value => values::bindings;
    fn(&str) -> Vec<u8> => integers::wrap;
    fn(&str) -> serde_json::Result<Object> => integers::parse;
    fn() -> integers::Wrapper => integers::Wrapper::default;
    fn(&mut integers::Wrapper, &[u8], &mut Vec<u8>) -> () => integers::Wrapper::feed;
    fn(&mut integers::Wrapper, &mut Vec<u8>) -> () => integers::Wrapper::finish;

    &str => systemd::SOCKET_UNIT, systemd::SERVICE_UNIT, proto::facts::EXPORT_HEADING;
    fn() -> PathBuf => systemd::user_folder;
    fn(&Path, &Place) -> [(&'static str, String); 2] => systemd::units;
    fn() -> Option<(PathBuf, PathBuf)> => systemd::installed;
    fn(&[&str]) -> io::Result<()> => systemd::systemctl;
    fn() -> Result<Option<Model>> => Model::from_env;
    fn() -> Result<Model> => Model::required;

    fn(&[Value], &str) -> Result<Vec<Fact>> => facts::from_json;
    fn(&Scalar) -> Value => facts::scalar_json;
    fn(&Fact) -> Value => facts::to_json;
    fn(&[Fact]) -> Value => facts::all_to_json;
    fn(&[Value]) -> Result<Vec<Pattern>> => patterns::from_json;
    fn(&str, Option<Format>) -> Result<RememberRequest> => formats::parse;
    [&str; 3] => Format::NAMES;
    fn(&str) -> Option<Format> => Format::named;
    fn(Format) -> String => Format::heading;
    fn(Format, &ExportReply) -> Vec<String> => Format::entries;
    fn(&str) -> bool => proto::facts::is_prolog;
    [FactType; 8] => FactType::ALL;
    fn(FactType) -> &'static str => FactType::name;
    fn(FactType) -> &'static [&'static str] => FactType::fields;
    fn(&str) -> Option<FactType> => FactType::named;
    fn(FactType) -> bool => FactType::ends_in_value;
    fn(FactType, Vec<Scalar>) -> Fact => Fact::new;
    fn(&Fact) -> Result<(), proto::facts::FieldFault> => Fact::check;
    fn(&scalar::Kind) -> bool => scalar::Kind::is_storable;
    fn(String) -> Scalar => Scalar::text;
    fn(&Scalar) -> Option<&str> => Scalar::as_text;

    fn() -> tables::Options => tables::Options::default;
    fn(&[u8], &tables::Options) -> Result<Table, TableError> => tables::read;
    for<'a> fn(&'a [u8], Option<&str>) -> Result<(Cow<'a, str>, Option<String>), TableError> => tables::decode;
    fn(&'static [Value]) -> String => tables::spreadsheet::record;
    fn(&Table) -> usize => Table::row_count;
    fn(&Table, usize) -> Vec<Scalar> => |table, row| table.row(row).collect();
    fn(&Column) -> bool => Column::is_numeric;

    fn() -> &'static [Tool] => tools::built_in;
    fn(&str, std::slice::Iter<'static, Tool>) -> Error => tools::unknown;
    fn(Tool, Vec<Param>) -> Tool => Tool::params;
    fn(Tool) -> Tool => Tool::not_idempotent, Tool::reaches_out;
    fn(Tool, fn(&Error, &Arguments) -> Value) -> Tool => Tool::fails_as;
    fn(&Tool) -> Object => Tool::input_schema;
    fn(&Tool, Error) -> Reply => Tool::refuse;
    fn(&str, &str) -> Param => Param::text, Param::clauses, Param::limit, Param::count, Param::number;
    fn(&str, &str) -> Param => Param::flag, Param::texts;
    fn(&str, &str, &[&str]) -> Param => Param::choice;
    fn(&str, &str, Value) -> Param => Param::objects;
    fn() -> Param => Param::namespace, Param::note, tools::kb::layer_param;
    fn(Param) -> Param => Param::required;
    fn(Param, bool) -> Param => Param::default;
    fn(Param, u64) -> Param => Param::at_least, Param::at_most;
    for<'a> fn(&'a Arguments, &str) -> Option<&'a Value> => Arguments::get;
    fn(&Arguments, &str) -> String => Arguments::text;
    fn(&Arguments, &str) -> u64 => Arguments::whole;
    fn(&Arguments, &str) -> bool => Arguments::flag;
    fn(&Arguments, &str) -> Vec<String> => Arguments::texts;
    for<'a> fn(&'a Arguments, &str) -> &'a [Value] => Arguments::items;
    fn(Value) -> Reply => Reply::new;
    fn(Value, Error) -> Reply => Reply::failure;
    fn(Error) -> Reply => Reply::from;
    fn(Reply, Outcome) -> Reply => Reply::with_outcome;
    fn(Reply, &str, u64) -> Reply => Reply::with_any;
    fn(Reply, Option<String>) -> Reply => Reply::warn;
    fn(Reply, Question) -> Reply => Reply::asking;
    fn(&Reply) -> Vec<&str> => |reply| reply.warnings().collect();
    fn(&AnswerForm, &str) -> Option<String> => AnswerForm::accept;
    fn() -> [Param; 3] => tools::kb::view_params;
    fn(&Arguments) -> Option<View> => tools::kb::view;
    fn(Answer) -> Reply => tools::kb::query_reply;
    fn(WriteReply, &[&str]) -> Reply => tools::kb::write_reply;
    fn(ListReply, u64) -> Reply => tools::kb::list_reply;
    fn(SchemaReply) -> Reply => tools::kb::schema_reply;
    fn(WriteReply) -> Reply => tools::team::transact_reply;
    fn(HistoryReply) -> Reply => tools::team::history_reply;
    fn(ExplainReply) -> Reply => tools::explain::explain_reply;
    fn(InterviewReply, Option<&Vec<InterviewAnswer>>) -> Reply => tools::interview::interview_reply;
    fn(ExecuteReply, &str, bool) -> Reply => tools::solve::execute_reply;
    fn(&Error, &str) -> Value => tools::solve::execute_refusal;
    fn(RememberReply) -> Reply => tools::memory::import_reply;
}

awaits! {
    drop:
    Client::upload: (&Client, Upload, Arc<[u8]>, fn(u64)) => Result<WriteReply>;
    Client::import: (&Client, RememberRequest, fn(u64)) => Result<RememberReply>;
    Client::import_table: (&Client, Arc<Table>, &str, &str, fn(u64)) => Result<ImportTableReply>;
}

awaits! {
    sendable:
    Client::ping: (&Client) => Result<()>;
    Client::status: (&Client) => Result<StatusReply>;
    Client::stop: (&Client) => Result<Option<u32>>;
    Client::query: (&Client, QueryRequest) => Result<Rows>;
    Client::watch: (&Client, WatchRequest) => Result<Replies<WatchReply>>;
    Client::subscribe: (&Client) => Result<Replies<SubscribeReply>>;
    Client::read_layers: (&Client, &str) => Result<ReadLayersReply>;
    Client::check: (&Client) => Result<CheckReply>;
    Client::list: (&Client, ListRequest) => Result<ListReply>;
    Client::schema: (&Client, SchemaRequest) => Result<SchemaReply>;
    Client::history: (&Client, HistoryRequest) => Result<HistoryReply>;
    Client::assert: (&Client, AssertRequest) => Result<WriteReply>;
    Client::retract: (&Client, RetractRequest) => Result<WriteReply>;
    Client::write_file: (&Client, WriteFileRequest) => Result<WriteReply>;
    Client::load_file: (&Client, LoadFileRequest) => Result<WriteReply>;
    Client::reset_layer: (&Client, ResetLayerRequest) => Result<WriteReply>;
    Client::transact: (&Client, TransactRequest) => Result<WriteReply>;
    Client::prune: (&Client, PruneRequest) => Result<PruneReply>;
    Client::explain: (&Client, ExplainRequest) => Result<ExplainReply>;
    Client::interview: (&Client, InterviewRequest) => Result<InterviewReply>;
    Client::list_published: (&Client) => Result<ListPublishedReply>;
    Client::execute: (&Client, ExecuteRequest) => Result<ExecuteReply>;
    Client::save_rule_base: (&Client, &str, String) => Result<bool>;
    Client::list_rule_bases: (&Client) => Result<ListRuleBasesReply>;
    Client::get_rule_base: (&Client, &str) => Result<String>;
    Client::delete_rule_base: (&Client, &str) => Result<()>;
    Client::prove: (&Client, ProveRequest) => Fol<ProveReply>;
    Client::find_model: (&Client, FindModelRequest) => Fol<FindModelReply>;
    Client::verify_commutativity: (&Client, VerifyCommutativityRequest) => Fol<VerifyCommutativityReply>;
    Client::check_formulas: (&Client, Vec<String>) => Fol<CheckFormulasReply>;
    Client::read_formulas: (&Client, String) => Fol<ReadFormulasReply>;
    Client::get_axioms: (&Client, GetAxiomsRequest) => Fol<GetAxiomsReply>;
    Client::create_session: (&Client, f64) => Fol<SessionReply>;
    Client::assert_premise: (&Client, String, String) => Fol<SessionReply>;
    Client::retract_premise: (&Client, String, String) => Fol<SessionReply>;
    Client::list_premises: (&Client, String) => Fol<SessionReply>;
    Client::clear_session: (&Client, String) => Fol<SessionReply>;
    Client::delete_session: (&Client, String) => Fol<SessionReply>;
    Client::remember: (&Client, RememberRequest) => Result<RememberReply>;
    Client::forget: (&Client, ForgetRequest) => Result<ForgetReply>;
    Client::recall: (&Client, RecallRequest) => Result<RecallReply>;
    Client::reflect: (&Client, ReflectRequest) => Result<ReflectReply>;
    Client::hydrate: (&Client, HydrateRequest) => Result<HydrateReply>;
    Client::worlds: (&Client, WorldsRequest) => Result<WorldsReply>;
    Client::export: (&Client, ExportRequest) => Result<Export>;
    Client::tabulate: (&Client, TabulateRequest) => Result<TabulateReply>;
    Client::solutions: (&Client, QueryRequest, u64) => Result<Solutions>;
    Rows::next: (&mut Rows) => Result<Option<Vec<Row>>>;
    Rows::collect: (Rows) => Result<Answer>;
    Replies::next: (&mut Replies<WatchReply>) => Result<Option<WatchReply>>;
    Export::next: (&mut Export) => Result<Option<ExportReply>>;
    Tool::run: (&Tool, &Client, Object) => Reply;
    tools::find: (&Client, &str) => Result<Tool>;
    tools::published: (&Client) => Result<Vec<Tool>>;
    tools::interview::published: (&Client) => Result<Vec<Tool>>;
    llm::ask: (&Client, &Model, &str, Source) => Result<Reply>;
}

has_fields! {
    Options {
        kb: Option<PathBuf>, socket: Option<PathBuf>, agent: Option<String>, namespace: Option<String>,
        values_as_text: bool, config: Option<Config>
    };
    Place { kb_dir: PathBuf, socket: PathBuf };
    Config {
        kb_dir: Option<PathBuf>, default_query_timeout_ms: u64, max_file_size_bytes: u64, auto_restart_swipl: bool,
        writeable_layers: Vec<String>, limits: plkb_common::limits::Limits, warnings: Vec<String>
    } and ..;
    Error { warnings: Vec<String> } and ..;
    FormulaError { error: Error, context: String, span: Option<CharacterRange> };
    Answer { columns: Vec<String>, rows: Vec<Row>, end: QueryEnd };
    Solutions { columns: Vec<String>, rows: Vec<Row>, total: u64, warnings: Vec<String> };
    Model { provider: Provider, name: String, api_key: String, base_url: String, temperature: f64, timeout: Duration };
    tables::Options {
        text_columns: Vec<String>, equal_rows: EqualRows, header: Header, delimiter: Option<u8>,
        decimal: Option<Decimal>, encoding: Option<String>
    };
    Table { columns: Vec<Column>, notes: Vec<String>, warnings: Vec<String> } and ..;
    Column { name: String, empty_cells: usize } and ..;
    TableError { line: usize, detail: String, hint: String };
    Tool { name: String, description: String, toolset: Toolset, effect: Effect, idempotent: bool, open_world: bool }
        and ..;
    Call { client: Client, arguments: Arguments };
    Reply { body: Value, outcome: Outcome, error: Option<Error>, question: Option<Question> };
    Question { id: String, text: String, form: AnswerForm };
}

has_variants! {
    Outcome => Outcome::Yes | Outcome::No | Outcome::Refused | Outcome::Limit | Outcome::NoDaemon,
    Upload => Upload::Assert(AssertRequest { .. }) | Upload::File(WriteFileRequest { .. }),
    Effect => Effect::Reads | Effect::Adds | Effect::Removes,
    Toolset => Toolset::Kb | Toolset::Solve | Toolset::Fol | Toolset::Memory,
    AnswerForm => AnswerForm::Choice(_) | AnswerForm::Number | AnswerForm::Text,
    Format => Format::Json | Format::Prolog | Format::Csv,
    Source => Source::RuleBases | Source::KnowledgeBase,
    Provider => Provider::OpenAi | Provider::Anthropic,
    Decimal => Decimal::Point | Decimal::Comma,
    EqualRows => EqualRows::Refuse | EqualRows::Number | EqualRows::Distinct,
    Header => Header::Find | Header::Line(_) | Header::Absent,
}

/// Covers the generic items too: `Tool::new`, `rpc!`, and `Client`'s `call`, `stream` and `send`.
#[tokio::test]
async fn a_program_written_against_the_release_runs() {
    let rig = Rig::started();
    let config = Some(Config::default());
    let client = Client::new(Options { kb: Some(rig.kb()), socket: Some(rig.socket()), config, ..Options::default() });
    let client = client.unwrap().without_autostart();
    let store = |Call { client, arguments }: Call| async move {
        let term = format!("size({})", arguments.text("size"));
        let request = AssertRequest { caller: client.writer(), term, ..Default::default() };
        Ok(tools::kb::write_reply(client.call(request, 0, rpc!(KbClient::assert)).await?, &["added"]))
    };
    let tool = Tool::new("store", Toolset::Kb, Effect::Adds, "", store).params([Param::text("size", "")]);
    let wide = "123456789012345678901234567890";
    let given = serde_json::from_slice(&integers::wrap(&format!(r#"{{"size": {wide}}}"#))).unwrap();
    assert_eq!(tool.run(&client, given).await.body["added"], json!(1));

    let request = QueryRequest { goal: "size(N)".into(), ..Default::default() };
    let mut parts = client.stream(request, 0, rpc!(KbClient::query)).await.unwrap();
    assert_eq!(parts.next().await.unwrap().unwrap().columns, ["N"]);
    let listed = client.send(0, |channel| rpc!(KbClient::list)(channel, ListRequest::default())).await.unwrap();
    assert_eq!(listed.into_inner().facts, [format!("size({wide}).")]);
}
