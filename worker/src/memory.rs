//! How much memory this process may use.

use std::{fs, path::Path};

use sysinfo::System;

/// Kept back for the program itself, its queues and its connections.
const OVERHEAD: u64 = 32 << 20;

/// The limits that `ulimit -v` and `ulimit -d` set, each with the line of `/proc/self/status` that it applies to.
const MAPPING_LIMITS: [(&str, &str); 2] = [("Max address space", "VmSize:"), ("Max data size", "VmData:")];

/// The bytes that trials may need together. Call it once the training threads have started.
pub(crate) fn for_trials() -> u64 {
    let root = Path::new("/");
    let limits = [installed(), cgroup_limit(root), mapping_limit(root)];
    limits.into_iter().flatten().min().map_or(u64::MAX, |limit| limit.saturating_sub(OVERHEAD))
}

fn installed() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    Some(system.total_memory()).filter(|&bytes| bytes > 0)
}

/// The least of the limits of this process's cgroup and its ancestors.
fn cgroup_limit(root: &Path) -> Option<u64> {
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
    cgroups.min()
}

/// Half of what the process may still map. The allocator reserves tens of megabytes for each thread that it meets,
/// and an allocation beyond the limit aborts the process.
fn mapping_limit(root: &Path) -> Option<u64> {
    let number_after = |file: &str, label: &str| {
        let text = fs::read_to_string(root.join("proc/self").join(file)).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<u64>().ok()
    };
    let half_left = |(limit, used)| {
        Some(number_after("limits", limit)?.saturating_sub(number_after("status", used)? * 1024) / 2)
    };
    MAPPING_LIMITS.into_iter().filter_map(half_left).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(limit: fn(&Path) -> Option<u64>, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        limit(root.path())
    }

    #[test]
    fn cgroup_v2_takes_the_tightest_ancestor() {
        let files = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "4096\n"),
        ];
        assert_eq!(read(cgroup_limit, &files), Some(4096));
    }

    #[test]
    fn cgroup_v1_is_found_in_a_container_that_sees_only_its_own_group() {
        let files = [
            ("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "2048\n"),
        ];
        assert_eq!(read(cgroup_limit, &files), Some(2048));
    }

    #[test]
    fn a_ulimit_leaves_half_of_what_is_not_mapped_yet() {
        let with = |limits| {
            let status = ("proc/self/status", "VmSize:\t  3 kB\nVmData:\t  1 kB\n");
            read(mapping_limit, &[status, ("proc/self/limits", limits)])
        };
        assert_eq!(with("Max data size  unlimited  unlimited\nMax address space  5120  9000\n"), Some(1024));
        assert_eq!(with("Max data size  2048  unlimited\nMax address space  5120  9000\n"), Some(512));
        assert_eq!(with("Max address space  unlimited  unlimited\n"), None);
    }

    #[test]
    fn the_machine_limits_it_on_every_system() {
        assert!(for_trials() < installed().unwrap());
    }
}
