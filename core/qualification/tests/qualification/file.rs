use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use countersign_protocol::EvidenceFault::{self, *};
use countersign_qualification::file::{LARGEST, is_rewritable_by_us, load};

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Installs good evidence as `etc/evidence.json`, beside `project`, and then spoils it.
fn refusal(spoil: impl Fn(&Path, &Path)) -> Option<EvidenceFault> {
    let root = tempfile::tempdir().unwrap();
    let [etc, project] = ["etc", "project"].map(|name| root.path().join(name));
    let path = etc.join("evidence.json");
    [&etc, &project].iter().for_each(|directory| fs::create_dir(directory).unwrap());
    fs::write(&path, crate::document::text()).unwrap();
    for (path, mode) in [(root.path(), 0o700), (&etc, 0o755), (&project, 0o755), (&path, 0o644)] {
        chmod(path, mode);
    }
    assert!(is_rewritable_by_us(&path));
    spoil(&path, &project);
    load(&path, &[project]).err().map(|refusal| refusal.cause)
}

#[test]
fn each_check_of_the_file_has_its_cause() {
    let replaced = |make: fn(&Path)| {
        refusal(|path, _| {
            fs::rename(path, path.with_extension("old")).unwrap();
            make(path);
        })
    };
    assert_eq!(refusal(|_, _| ()), None);
    assert_eq!(replaced(|_| ()), Some(Missing));
    assert_eq!(replaced(|path| symlink(path.with_extension("old"), path).unwrap()), Some(Symlink));
    assert_eq!(replaced(|path| fs::create_dir(path).unwrap()), Some(NotRegular));
    assert_eq!(
        replaced(|path| assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success())),
        Some(NotRegular)
    );
    assert_eq!(refusal(|path, _| chmod(path, 0o664)), Some(Writable));
    assert_eq!(refusal(|path, _| chmod(path.parent().unwrap(), 0o757)), Some(Writable));
    assert_eq!(refusal(|path, _| chmod(path.parent().unwrap(), 0o1777)), None);
    assert_eq!(refusal(|path, _| fs::write(path, vec![b' '; LARGEST as usize + 1]).unwrap()), Some(TooLarge));
    assert_eq!(refusal(|path, _| fs::write(path, "{}").unwrap()), Some(Malformed));
    // Root reads any file.
    assert_eq!(refusal(|path, _| chmod(path, 0)), Some(Unreadable).filter(|_| !rustix::process::geteuid().is_root()));
}

#[test]
fn a_path_that_only_resolves_into_a_project_is_inside_it() {
    let through_a_link = |path: &Path, project: &Path| {
        let etc = path.parent().unwrap();
        fs::rename(etc, project.join("etc")).unwrap();
        symlink(project.join("etc"), etc).unwrap();
    };
    assert_eq!(refusal(through_a_link), Some(InsideProject));
}
