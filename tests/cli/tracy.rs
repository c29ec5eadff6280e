//! The sockets that `--tracy` opens, as Linux lists them for the process.

use std::process::Stdio;

use crate::{Folder, Running, SMALL};

/// The inodes of the process's sockets.
fn sockets(process: u32) -> Vec<String> {
    let files = std::fs::read_dir(format!("/proc/{process}/fd")).unwrap();
    let targets = files.filter_map(|file| std::fs::read_link(file.ok()?.path()).ok());
    targets
        .filter_map(|target| Some(target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.into()))
        .collect()
}

/// The protocol and local address of each of its network sockets.
fn bindings(process: u32) -> Vec<(&'static str, String)> {
    let (own, mut bindings) = (sockets(process), Vec::new());
    for protocol in ["tcp", "tcp6", "udp", "udp6"] {
        for line in
            std::fs::read_to_string(format!("/proc/{process}/net/{protocol}")).unwrap_or_default().lines()
        {
            let fields: Vec<_> = line.split_whitespace().collect();
            if own.iter().any(|inode| inode == fields[9]) {
                bindings.push((protocol, fields[1].split(':').next().unwrap().into()));
            }
        }
    }
    bindings
}

/// Starts a sweep, and returns once its first run has ended.
fn drawing(folder: &Folder, flags: &str) -> Running {
    let values = ["0"; 1000].join(",");
    let sweep = format!("--sweep bloom.strength={values} --samples 1 --frames 2 --warmup 0");
    let mut command = folder.command(&format!("bench cornell {SMALL} --gi off {sweep} {flags}"));
    let log = std::fs::File::create(folder.path("log")).unwrap();
    let mut bench = Running::start(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log));
    bench.wait_for("the first frames", || folder.text("log").contains("run 2 of").then_some(()));
    bench
}

#[test]
fn no_socket_is_open_without_the_flag() {
    assert_eq!(bindings(drawing(&Folder::new(), "").0.id()), []);
}

#[test]
fn with_the_flag_the_only_socket_is_on_loopback() {
    let folder = Folder::new();
    let mut bench = drawing(&folder, "--tracy");
    let process = bench.0.id();
    let found =
        bench.wait_for("Tracy's socket", || Some(bindings(process)).filter(|found| !found.is_empty()));
    let loopback = format!("{:08X}", u32::from_ne_bytes([127, 0, 0, 1]));
    assert_eq!(found, [("tcp", loopback)]);
}
