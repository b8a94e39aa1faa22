//! Tells a folder on a network from one on this computer.

use std::path::Path;

/// Returns whether other computers may have `path` open too. One that cannot be examined counts as
/// local.
#[cfg(target_os = "linux")]
pub fn is_on_network(path: &Path) -> bool {
    /// The numbers by which Linux names these file systems.
    const NETWORK_TYPES: [u32; 14] = [
        0x6969,      // NFS
        0x517b,      // SMB
        0xff53_4d42, // CIFS
        0xfe53_4d42, // SMB2
        0x5346_414f, // OpenAFS
        0x6b41_4653, // The kernel's AFS
        0x00c3_6400, // Ceph
        0x0102_1997, // 9P, as for Windows drives under WSL
        0x0bd0_0bd0, // Lustre
        0x4750_4653, // GPFS
        0x1983_0326, // BeeGFS
        0x0116_1970, // GFS2
        0x7461_636f, // OCFS2
        0x6573_5546, // FUSE, which may be SSHFS, GlusterFS or a virtual machine's shared folder
    ];
    rustix::fs::statfs(path).is_ok_and(|system| NETWORK_TYPES.contains(&(system.f_type as u32)))
}

/// Returns whether other computers may have `path` open too. One that cannot be examined counts as
/// local.
#[cfg(all(unix, not(target_os = "linux")))]
pub fn is_on_network(path: &Path) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    rustix::fs::statfs(path).is_ok_and(|system| u64::from(system.f_flags) & MNT_LOCAL == 0)
}

/// Returns whether other computers may have `path` open too. One that cannot be examined counts as
/// local.
#[cfg(windows)]
pub fn is_on_network(path: &Path) -> bool {
    // The canonical form of a mapped drive names its server.
    std::fs::canonicalize(path).is_ok_and(|path| path.to_string_lossy().starts_with(r"\\?\UNC\"))
}
