//! The folder of rule bases: plain files, `NAME.pl`, that people may also edit.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use plkb_common::config::Config;
use plkb_common::limits::MAX_RULE_BASE_BYTES;
use plkb_common::locate::{env_path, expand_home};
use plkb_common::{names, text};
use plkb_proto::RuleBase;

use crate::error::{Code, Error, InFile, Result, excerpt};

/// Names the bundled rule bases that were copied, so that one which the user deletes stays deleted.
const COPIED: &str = ".bundled";

/// A checked name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

pub struct RuleBases {
    folder: PathBuf,
    /// Held while the folder changes, so that `created` is true for one writer only.
    writing: Mutex<()>,
}

impl Name {
    pub fn new(text: &str) -> Result<Self> {
        if names::is_id(text) && !text.contains('.') {
            return Ok(Self(text.into()));
        }
        Err(Error::new(Code::InvalidRuleBaseName, format!("{:?} cannot name a rule base", excerpt(text)))
            .hint("Use 1 to 64 of A-Z, a-z, 0-9, _ and -, with no .pl at the end."))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl RuleBases {
    /// Finds the folder, and copies in the bundled rule bases that it has never had.
    pub fn open(kb_dir: &Path, config: &Config) -> Self {
        let setting =
            |variable, key: &Option<PathBuf>| env_path(variable).or(key.clone()).map(|path| expand_home(&path));
        let folder = setting("PROLOG_REASONER_RULES_DIR", &config.rules_dir).unwrap_or_else(|| kb_dir.join("rules"));
        let rule_bases = Self { folder, writing: Mutex::default() };
        if let Some(bundle) = setting("PROLOG_REASONER_BUNDLED_RULES_DIR", &config.bundled_rules_dir)
            && let Err(cause) = rule_bases.copy_in(&bundle)
        {
            tracing::warn!("the bundled rule bases of {} were not copied: {cause}", bundle.display());
        }
        rule_bases
    }

    /// Every rule base by name, and a warning for each that cannot be read.
    pub fn list(&self) -> Result<(Vec<RuleBase>, Vec<String>)> {
        let (mut found, mut warnings) = (Vec::new(), Vec::new());
        for name in names_in(&self.folder).in_file(self.folder.display())? {
            match self.read(&name) {
                Ok(content) => found.push(describe(name, &content)),
                Err(error) => warnings.push(format!("{error}.")),
            }
        }
        Ok((found, warnings))
    }

    /// The file's text: byte for byte, if it is UTF-8.
    pub fn read(&self, name: &Name) -> Result<String> {
        let mut bytes = Vec::new();
        let path = self.path(name);
        // Opening a pipe would wait for ever.
        let read = fs::metadata(&path).and_then(|found| match found.is_file() {
            true => File::open(&path)?.take(MAX_RULE_BASE_BYTES + 1).read_to_end(&mut bytes),
            false => Err(io::Error::other("not a plain file")),
        });
        read.map_err(|cause| self.failure(name, &cause))?;
        check_size(name, bytes.len())?;
        match text::decode(&bytes) {
            Ok(decoded) => Ok(str::from_utf8(&bytes).ok().filter(|raw| !raw.contains('\0')).unwrap_or(&decoded).into()),
            Err(fault) => Err(Error::storage(path.display(), fault).hint("Save the file as UTF-8.")),
        }
    }

    /// Replaces the file in one step. True if there was none.
    pub fn write(&self, name: &Name, content: &[u8]) -> Result<bool> {
        let _writing = self.writing.lock();
        let path = self.path(name);
        let created = !path.exists();
        self.replace(&path, content).in_file(path.display())?;
        Ok(created)
    }

    pub fn delete(&self, name: &Name) -> Result<()> {
        let _writing = self.writing.lock();
        fs::remove_file(self.path(name)).and_then(|()| self.sync()).map_err(|cause| self.failure(name, &cause))
    }

    fn copy_in(&self, bundle: &Path) -> io::Result<()> {
        let record = self.folder.join(COPIED);
        let mut copied = fs::read_to_string(&record).unwrap_or_default();
        for name in names_in(bundle)? {
            if copied.lines().any(|line| line == name.0) {
                continue;
            }
            let path = self.path(&name);
            if path.symlink_metadata().is_err() {
                self.replace(&path, &fs::read(bundle.join(format!("{}.pl", name.0)))?)?;
            }
            copied += &format!("{}\n", name.0);
            self.replace(&record, copied.as_bytes())?;
        }
        Ok(())
    }

    fn replace(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // Daemons of several knowledge bases may share the folder.
        let draft = self.folder.join(format!(".draft-{}", std::process::id()));
        let written = File::create(&draft).and_then(|mut file| {
            file.write_all(content)?;
            file.sync_all()?;
            fs::rename(&draft, path)
        });
        if written.is_err() {
            let _ = fs::remove_file(&draft);
        }
        written.and_then(|()| self.sync())
    }

    fn sync(&self) -> io::Result<()> {
        File::open(&self.folder)?.sync_all()
    }

    fn path(&self, name: &Name) -> PathBuf {
        self.folder.join(format!("{}.pl", name.0))
    }

    fn failure(&self, name: &Name, cause: &io::Error) -> Error {
        if cause.kind() != io::ErrorKind::NotFound {
            return Error::storage(self.path(name).display(), cause);
        }
        let known = names_in(&self.folder).unwrap_or_default();
        let guess =
            names::nearest(&name.0, known.iter().map(Name::as_str)).map(|near| format!("; did you mean {near}?"));
        Error::new(Code::RuleBaseNotFound, format!("there is no rule base {}{}", name.0, guess.unwrap_or_default()))
            .hint("list_rule_bases, or `plkb rules list`, shows those that there are.")
    }
}

pub fn check_size(name: &Name, bytes: usize) -> Result<()> {
    if bytes as u64 <= MAX_RULE_BASE_BYTES {
        return Ok(());
    }
    let detail = format!("the rule base {} is over the limit of {MAX_RULE_BASE_BYTES} bytes", name.0);
    Err(Error::new(Code::RuleBaseTooLarge, detail).hint("Split it into several, and name them all in <<rule_bases>>."))
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<Name>> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(BTreeSet::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let name = |entry: &fs::DirEntry| Name::new(entry.file_name().to_str()?.strip_suffix(".pl")?).ok();
    Ok(entries.iter().filter(|entry| entry.path().is_file()).filter_map(name).collect())
}

fn describe(name: Name, content: &str) -> RuleBase {
    let header = || {
        let lines = content.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map_while(|line| line.starts_with('%').then(|| line.trim_start_matches('%')))
    };
    let field = |key: &str| {
        let mut fields = header().filter_map(|comment| comment.split_once(':'));
        fields.find(|(found, _)| found.trim().eq_ignore_ascii_case(key)).map_or("", |(_, value)| value.trim())
    };
    let tags = field("tags").split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(String::from).collect();
    RuleBase { name: name.0, description: field("description").into(), tags }
}
