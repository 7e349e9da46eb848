//! Reading the evidence from the operator's path. Nothing is remembered between two reads.

use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use countersign_protocol::EvidenceFault as Fault;
use rustix::fs::{Access, Mode, OFlags, StatVfsMountFlags};
use rustix::io::Errno;

use crate::ReviewQualifications;

pub const LARGEST: u64 = 8 << 20;

const GROUP_OR_OTHERS_WRITE: u32 = 0o022;
const STICKY: u32 = 0o1000;

#[derive(Debug)]
pub struct Refusal {
    pub cause: Fault,
    /// What is wrong, and what to do about it.
    pub detail: String,
}

fn refuse(cause: Fault, detail: impl Into<String>) -> Refusal {
    Refusal { cause, detail: detail.into() }
}

/// `projects` are the directories that agents may write, in which evidence counts for nothing.
pub fn load(path: &Path, projects: &[PathBuf]) -> Result<ReviewQualifications, Refusal> {
    let file = open(path)?;
    // Every check is of what was opened, so a swap between checking and reading gains nothing.
    let opened = file.metadata().map_err(unreadable)?;
    if !opened.is_file() {
        return Err(not_regular());
    }
    let resolved = path.canonicalize().map_err(unreadable)?;
    if resolved.metadata().map(|now| (now.dev(), now.ino())).ok() != Some((opened.dev(), opened.ino())) {
        return Err(refuse(Fault::Unreadable, "The evidence file was replaced while it was being read. Try again."));
    }
    check_writers(&opened, path, &resolved)?;
    if let Some(project) =
        projects.iter().find(|project| project.canonicalize().is_ok_and(|project| resolved.starts_with(project)))
    {
        let detail = format!(
            "The evidence file is inside {}, where agents or the server work. Move it to a place like /etc/countersign.",
            project.display()
        );
        return Err(refuse(Fault::InsideProject, detail));
    }
    read(file)
}

/// The last two checks alone, for a file that is only to be assessed.
pub fn read(source: impl Read) -> Result<ReviewQualifications, Refusal> {
    let mut bytes = Vec::new();
    source.take(LARGEST + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > LARGEST {
        return Err(refuse(Fault::TooLarge, "The evidence file is over the limit of 8 MiB."));
    }
    ReviewQualifications::parse(&bytes)
        .map_err(|fault| refuse(Fault::Malformed, format!("The evidence file is not valid: {fault}.")))
}

/// Whether this process's own user could change the file, or put another in its place.
pub fn is_rewritable_by_us(path: &Path) -> bool {
    let us = rustix::process::geteuid();
    let owned = |path: &Path| us.is_root() || path.metadata().is_ok_and(|found| found.uid() == us.as_raw());
    // An owner can give itself the permission that it lacks.
    let writable = |path: &Path| {
        !is_mounted_read_only(path) && (owned(path) || rustix::fs::access(path, Access::WRITE_OK).is_ok())
    };
    let replaceable = |entry: &Path| {
        let Some(parent) = entry.parent() else { return false };
        let is_mount_point = entry.metadata().map(|it| it.dev()).ok() != parent.metadata().map(|it| it.dev()).ok()
            || is_mounted_read_only(entry);
        let sticky = parent.metadata().is_ok_and(|parent| parent.mode() & STICKY != 0);
        !is_mount_point && writable(parent) && (!sticky || owned(entry) || owned(parent))
    };
    writable(path) || path.ancestors().any(replaceable)
}

fn open(path: &Path) -> Result<File, Refusal> {
    // Without NONBLOCK, opening a pipe would wait for a writer.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    rustix::fs::open(path, flags, Mode::empty()).map(File::from).map_err(|errno| match errno {
        Errno::NOENT | Errno::NOTDIR => {
            refuse(Fault::Missing, "The evidence file is missing. Install it at the operator's path.")
        }
        Errno::LOOP => refuse(Fault::Symlink, "The evidence file is a symbolic link. Put the file itself there."),
        // A socket.
        Errno::NXIO | Errno::OPNOTSUPP => not_regular(),
        other => unreadable(other.into()),
    })
}

fn check_writers(opened: &Metadata, path: &Path, resolved: &Path) -> Result<(), Refusal> {
    if opened.mode() & GROUP_OR_OTHERS_WRITE != 0 {
        return Err(refuse(
            Fault::Writable,
            "The evidence file can be written by its group or by others. Run chmod go-w on it.",
        ));
    }
    // Both paths, as whoever can write a directory can also repoint a link in it.
    for directory in [path, resolved].into_iter().flat_map(|path| path.ancestors().skip(1)) {
        let mode = directory.metadata().map_err(unreadable)?.mode();
        if mode & GROUP_OR_OTHERS_WRITE != 0 && mode & STICKY == 0 && !is_mounted_read_only(directory) {
            let detail = format!(
                "The evidence file is under {}, which its group or others can write. Run chmod go-w on that.",
                directory.display()
            );
            return Err(refuse(Fault::Writable, detail));
        }
    }
    Ok(())
}

fn is_mounted_read_only(path: &Path) -> bool {
    rustix::fs::statvfs(path).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::RDONLY))
}

fn not_regular() -> Refusal {
    refuse(Fault::NotRegular, "The evidence path names a directory, a pipe or a device. It must be a regular file.")
}

fn unreadable(error: std::io::Error) -> Refusal {
    refuse(Fault::Unreadable, format!("The evidence file can't be read: {error}."))
}
