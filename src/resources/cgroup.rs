//! The memory limit that Linux's control groups set, in either version.

use std::fs;
use std::path::{Path, PathBuf};

/// The least limit of this process's cgroup and of its ancestors, which all bind it.
pub fn memory_limit() -> Option<u64> {
    let read = |file| fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    least_limit(&read("/proc/self/cgroup")?, &read("/proc/self/mountinfo")?)
}

/// The arguments are the texts that cgroups(7) and proc_pid_mountinfo(5) describe.
fn least_limit(memberships: &str, mounts: &str) -> Option<u64> {
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    let limit_under = |mount: &str| {
        let (place, file_system) = mount.split_once(" - ")?;
        let is_unified = match file_system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup2", ..] => true,
            ["cgroup", _, options] if has_memory(options) => false,
            _ => return None,
        };
        let own = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            (if is_unified { controllers.is_empty() } else { has_memory(controllers) }).then_some(path)
        })?;
        // A container mounts only its own part of the hierarchy.
        let mut paths = place.split(' ').skip(3).map(unescaped);
        let (root, mount_point) = (paths.next()?, paths.next()?);
        let below = Path::new(own).strip_prefix(root).ok()?;
        below.ancestors().filter_map(|group| limit_in(&mount_point.join(group), is_unified)).min()
    };
    mounts.lines().filter_map(limit_under).min()
}

/// `None` if the group has no limit, or no memory controller of its own.
fn limit_in(group: &Path, is_unified: bool) -> Option<u64> {
    let read = |name| fs::read_to_string(group.join(name)).ok();
    if is_unified {
        return read("memory.max")?.trim().parse().ok();
    }
    // This figure also covers the ancestors that a container cannot see.
    let inherited = read("memory.stat").and_then(|statistics| {
        statistics.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok())
    });
    inherited.or_else(|| read("memory.limit_in_bytes")?.trim().parse().ok())
}

fn unescaped(path: &str) -> PathBuf {
    path.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNLIMITED: &str = "9223372036854771712\n";

    /// Mounts a hierarchy of `files`, from its group `root` down.
    fn limit(membership: &str, root: &str, file_system: &str, files: &[(&str, &str)]) -> Option<u64> {
        let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
        for (name, text) in files {
            fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mount_point = folder.path().to_str().unwrap().replace(' ', "\\040");
        let mounts = format!(
            "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 {root} {mount_point} rw shared:4 - {file_system}\n"
        );
        least_limit(&format!("5:cpu,cpuacct:/other\n{membership}\n"), &mounts)
    }

    #[test]
    fn an_ancestors_limit_binds_in_version_2() {
        let files = [("memory.max", "9000\n"), ("job/memory.max", "500\n"), ("job/step/memory.max", "max\n")];
        let of = |membership, root| limit(membership, root, "cgroup2 cgroup2 rw", &files);
        assert_eq!(of("0::/job/step", "/"), Some(500));
        assert_eq!(of("0::/job/step/without-controller", "/"), Some(500));
        assert_eq!(of("0::/pod/job/step", "/pod"), Some(500));
        assert_eq!(of("0::/", "/"), Some(9000));
        assert_eq!(of("0::/elsewhere", "/pod"), None);
        assert_eq!(limit("0::/job", "/", "cgroup2 cgroup2 rw", &[("job/memory.max", "max\n")]), None);
    }

    #[test]
    fn an_ancestors_limit_binds_in_version_1_even_out_of_sight() {
        let file_system = "cgroup cgroup rw,memory";
        let files = [("job/memory.limit_in_bytes", "500\n"), ("job/step/memory.limit_in_bytes", UNLIMITED)];
        assert_eq!(limit("4:memory:/job/step", "/", file_system, &files), Some(500));
        assert_eq!(limit("4:memory:/job/step", "/", "cgroup cgroup rw,cpu,cpuacct", &files), None);
        let files =
            [("memory.limit_in_bytes", UNLIMITED), ("memory.stat", "rss 1\nhierarchical_memory_limit 700\n")];
        assert_eq!(limit("4:memory:/pod/box", "/pod/box", file_system, &files), Some(700));
    }
}
