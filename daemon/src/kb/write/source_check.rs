//! Checks each source that a write declares, by any tool, and records its root and its columns in the directive.

use std::path::{Path, PathBuf};

use plkb_readers::FaultKind;

use super::lazy_worker::LazyWorker;
use crate::clause::Clause;
use crate::engine::{Reader, SourceReading};
use crate::error::{Code, Error, Result};
use crate::kb::namespace::sources::may_declare_source;
use crate::kb::sync::sources::{declaration, declarations, root_of};
use crate::kb::{Caller, Namespace};
use crate::protocol::Request;
use crate::protocol::reading::{Assignment, Order};
use crate::protocol::reply::{Completed, Declared};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;
use crate::store::sources::source_error;

pub(super) struct SourceCheck<'a, 'b> {
    pub namespace: &'a Namespace,
    pub caller: &'a Caller,
    pub worker: &'a mut LazyWorker<'b>,
}

impl SourceCheck<'_, '_> {
    /// Returns a warning for each source that has no sound file, unless that is an error by `must_be_sound`.
    pub async fn run_on(&mut self, plan: &mut Plan, must_be_sound: bool) -> Result<Vec<String>> {
        let mut new = plan.new_directives(&self.namespace.state());
        new.retain(|(_, clause)| may_declare_source(clause.kind, &clause.text));
        let mut warnings = Vec::new();
        for (file, clause) in new {
            let found = declarations(self.worker.get().await?, std::slice::from_ref(&clause)).await?.pop().flatten();
            let Some(declared) = found else { continue };
            match self.check(plan, &file, &clause, declared).await? {
                Some(fault) if must_be_sound => return Err(fault),
                fault => warnings.extend(fault.map(|it| format!("{}. {}", it.detail, it.hint).trim_end().to_owned())),
            }
        }
        Ok(warnings)
    }

    async fn check(
        &mut self,
        plan: &mut Plan,
        file: &LayerFile,
        clause: &Clause,
        mut declared: Declared,
    ) -> Result<Option<Error>> {
        let (project, allowed) = (self.namespace.project(), root_allowed_to(self.caller)?);
        let may_rewrite = !plan.restores(file, clause.id);
        let new_root = root_to_record(&allowed, project.as_deref()).filter(|_| may_rewrite && declared.root.is_none());
        declared.root = declared.root.or(new_root.clone());
        let root = root_of(self.namespace, project.as_deref(), &declared);
        let root = root.map_err(|fault| source_error(&declared.name, "", &fault))?;
        if !root.starts_with(&allowed) {
            let detail = format!(
                "the source {} would read below {}, outside your root, {}",
                declared.name,
                root.display(),
                allowed.display()
            );
            return Err(Error::new(Code::PathNotAllowed, detail).hint(ROOT_ADVICE));
        }
        self.worker.release();
        let (columns, fault) = self.try_out(&declared, root).await?;
        let columns = if may_rewrite && declared.spec.columns.is_empty() { &columns[..] } else { &[] };
        if new_root.is_some() || !columns.is_empty() {
            let request = Request::CompleteSource { text: &clause.text, root: new_root.as_deref(), columns };
            let completed = self.worker.get().await?.ask::<Completed>(&request).await?.item.into_clause("");
            if let Some(bytes) = plan.substitute(file, clause.id, &completed)? {
                plan.replace(file, Some(self.worker.read_document(file, bytes).await?));
            }
        }
        Ok(fault)
    }

    /// The columns of a table, and the first fault if no file is sound.
    async fn try_out(
        &self,
        Declared { name, spec, .. }: &Declared,
        root: PathBuf,
    ) -> Result<(Vec<String>, Option<Error>)> {
        let assignment =
            Assignment { name: name.clone(), root, spec: spec.clone(), limits: self.namespace.shared.limits.clone() };
        let mut reading = SourceReading::default();
        let asked = async { Reader::start(assignment).await?.ask(&Order::TryOut, &mut reading, |_| {}).await }.await;
        let SourceReading { summary, files, .. } = reading;
        if let Some(arity) = summary.arity {
            declaration(self.namespace, name, arity).await.map_err(|mut error| {
                (error.line, error.column) = (0, 0);
                error
            })?;
        }
        let whole = asked.err().or(summary.fault);
        let in_files = files.iter().filter_map(|(path, outcome)| Some((path.as_str(), outcome.as_ref().err()?)));
        let faults: Vec<_> = whole.iter().map(|fault| ("", fault)).chain(in_files).collect();
        if let Some((path, fault)) = faults.iter().find(|(_, fault)| fault.kind == FaultKind::OutsideRoot) {
            return Err(source_error(name, path, fault));
        }
        let fault = faults.first().filter(|_| !files.values().any(Result::is_ok));
        Ok((summary.columns, fault.map(|(path, fault)| source_error(name, path, fault))))
    }
}

const ROOT_ADVICE: &str = "A caller's root is the folder of its project, else the one that it runs in. \
                           The user can give an MCP server another with `plkb-mcp --root DIR`.";

/// With no link in its path.
pub(super) fn root_allowed_to(caller: &Caller) -> Result<PathBuf> {
    let refusal = |detail: String| Error::new(Code::PathNotAllowed, detail).hint(ROOT_ADVICE);
    let given = caller.root.as_ref().ok_or_else(|| refusal("you have no root below which to read files".into()))?;
    given.canonicalize().map_err(|cause| refusal(format!("your root, {}: {cause}", given.display())))
}

/// The `root/1` for a new source of a caller who may read below `allowed`. A project's files hold no absolute path.
pub(super) fn root_to_record(allowed: &Path, project: Option<&Path>) -> Option<String> {
    let root = project.map_or(Some(allowed), |project| allowed.strip_prefix(project).ok())?;
    root.to_str().filter(|root| !root.is_empty()).map(String::from)
}
