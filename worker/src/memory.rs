//! How much memory this process may use.

use std::{fs, path::Path};

/// Kept back for the program itself, its queues and its connections.
const OVERHEAD: u64 = 32 << 20;

/// The bytes that trials may need together. Unlimited where the system does not say.
pub(crate) fn for_trials() -> u64 {
    limit(Path::new("/")).map_or(u64::MAX, |limit| limit.saturating_sub(OVERHEAD))
}

/// The least of the machine's memory and the limits of this process's cgroup and its ancestors.
fn limit(root: &Path) -> Option<u64> {
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let cgroups = memberships.lines().filter_map(|membership| {
        let (controllers, group) = membership.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("sys/fs/cgroup/memory", "memory.limit_in_bytes")
            }
            _ => return None,
        };
        // In a container the mount is the group itself, which the walk up to the root then finds.
        let files = Path::new(group.trim_start_matches('/'))
            .ancestors()
            .map(|group| root.join(mount).join(group).join(file));
        files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
    });
    cgroups.chain(installed(root)).min()
}

fn installed(root: &Path) -> Option<u64> {
    let info = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let kibibytes =
        info.lines().find_map(|line| line.strip_prefix("MemTotal:"))?.split_whitespace().next()?;
    kibibytes.parse::<u64>().ok()?.checked_mul(1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        limit(root.path())
    }

    const MEMINFO: (&str, &str) = ("proc/meminfo", "MemTotal:    8 kB\nMemFree: 1 kB\n");

    #[test]
    fn cgroup_v2_takes_the_tightest_ancestor() {
        let files = [
            MEMINFO,
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "4096\n"),
        ];
        assert_eq!(limit_with(&files), Some(4096));
    }

    #[test]
    fn cgroup_v1_is_found_in_a_container_that_sees_only_its_own_group() {
        let files = [
            MEMINFO,
            ("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "2048\n"),
        ];
        assert_eq!(limit_with(&files), Some(2048));
    }

    #[test]
    fn without_a_cgroup_limit_it_is_the_machine() {
        let unlimited = ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
        assert_eq!(limit_with(&[MEMINFO, ("proc/self/cgroup", "4:memory:/\n"), unlimited]), Some(8192));
        assert_eq!(limit_with(&[]), None);
    }
}
