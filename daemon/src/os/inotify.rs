//! What happens to the files in some folders, as the kernel tells it.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
pub use nix::sys::inotify::WatchDescriptor as Folder;
use nix::sys::inotify::{self, AddWatchFlags as Flags, InitFlags};

pub struct Inotify(inotify::Inotify);

pub enum Event {
    /// Something in a folder has changed. A save can take several steps, and `is_finished` says that this was its last.
    /// With `is_open`, a program is in the middle of writing the file.
    Entry { folder: Folder, name: OsString, is_finished: bool, is_open: bool },
    /// The folder itself was moved or deleted.
    Gone(Folder),
    /// The kernel's queue was full.
    Lost,
}

impl Inotify {
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK)?))
    }

    /// A folder has one watch, whatever names it is known by.
    pub fn watch(&self, folder: &Path) -> io::Result<Folder> {
        let changes = Flags::IN_ALL_EVENTS - Flags::IN_ACCESS - Flags::IN_OPEN - Flags::IN_CLOSE_NOWRITE;
        self.0.add_watch(folder, changes).map_err(|cause| match cause {
            nix::Error::ENOSPC => io::Error::other("fs.inotify.max_user_watches is reached"),
            other => other.into(),
        })
    }

    pub fn unwatch(&self, folder: Folder) {
        let _ = self.0.rm_watch(folder);
    }

    /// Blocks until there may be an event.
    pub fn wait(&self) {
        let _ = poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE);
    }

    /// Takes every event so far, without waiting. The kernel has queued each before the call that caused it returned.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        std::iter::from_fn(|| self.0.read_events().ok()).flatten().filter_map(|event| {
            let has = |flags| event.mask.intersects(flags);
            let is_finished = has(Flags::IN_CLOSE_WRITE | Flags::IN_MOVED_TO | Flags::IN_ATTRIB);
            let is_open = has(Flags::IN_MODIFY | Flags::IN_CREATE);
            let is_gone = has(Flags::IN_DELETE_SELF | Flags::IN_MOVE_SELF | Flags::IN_UNMOUNT);
            match event.name {
                _ if has(Flags::IN_Q_OVERFLOW) => Some(Event::Lost),
                Some(name) => Some(Event::Entry { folder: event.wd, name, is_finished, is_open }),
                None => is_gone.then_some(Event::Gone(event.wd)),
            }
        })
    }
}
