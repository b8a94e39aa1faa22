//! Has the system run one command when the user logs in. A login item is only files in the home
//! folder, so it shows in a dry run and needs no service manager to be running.

use std::path::PathBuf;

use anyhow::Result;
use cam_host::home::{env_path, user_dir};

use crate::Edits;

const DESCRIPTION: &str = "Context Attachment Manager: holds Codex's port";

/// The files that make the system run one command at login.
pub struct LoginItem {
    /// The name of its files, without their extensions.
    name: String,
    /// The highest folder that we may have made.
    base: PathBuf,
}

impl LoginItem {
    /// Describes this system's login item with that name, whether or not it exists.
    pub fn named(name: String) -> Result<Self> {
        let base = match std::env::consts::OS {
            "windows" => env_path("APPDATA").unwrap_or(user_dir()?.join("AppData/Roaming")),
            "macos" => user_dir()?.join("Library"),
            // Not `XDG_CONFIG_HOME`: that is mostly set by a shell, which has not run yet at login.
            _ => user_dir()?.join(".config"),
        };
        Ok(Self { name, base })
    }

    /// Plans the files that run `command`. It must return at once, and whatever it leaves running
    /// stays.
    pub fn add(&self, command: &[&str], edits: &mut Edits) {
        for (path, text) in self.files(command) {
            edits.write_if_allowed(&path, &text);
        }
    }

    /// Plans to remove the files, and the folders that are then empty.
    pub fn remove(&self, edits: &mut Edits) {
        for (path, _) in self.files(&[]) {
            edits.remove(&path);
            if cfg!(windows) {
                continue;
            }
            for dir in path.ancestors().skip(1) {
                if dir.starts_with(&self.base) {
                    edits.prune(dir);
                }
            }
        }
    }

    /// Returns whether the current session is of a kind that runs login items. One in a container,
    /// or in WSL without systemd, is not.
    pub fn is_supported() -> bool {
        let has_systemd =
            env_path("XDG_RUNTIME_DIR").is_some_and(|dir| dir.join("systemd").exists());
        let has_desktop = std::env::var_os("XDG_CURRENT_DESKTOP").is_some();
        cfg!(any(windows, target_os = "macos")) || has_systemd || has_desktop
    }

    /// Returns the first of its files that is not there.
    pub fn missing(&self) -> Option<PathBuf> {
        self.files(&[])
            .into_iter()
            .map(|(path, _)| path)
            .find(|path| !path.exists())
    }

    fn files(&self, command: &[&str]) -> Vec<(PathBuf, String)> {
        let name = &self.name;
        let files = match std::env::consts::OS {
            "windows" => vec![(
                format!(r"Microsoft\Windows\Start Menu\Programs\Startup\{name}.cmd"),
                batch(command),
            )],
            "macos" => vec![(
                format!("LaunchAgents/{name}.plist"),
                launch_agent(name, command),
            )],
            // A login over SSH has no desktop, and not every desktop has systemd.
            _ => vec![
                (format!("systemd/user/{name}.service"), unit(command)),
                (
                    format!("systemd/user/default.target.d/{name}.conf"),
                    format!("[Unit]\nWants={name}.service\n"),
                ),
                (format!("autostart/{name}.desktop"), desktop_entry(command)),
            ],
        };
        files
            .into_iter()
            .map(|(path, text)| (self.base.join(path), text))
            .collect()
    }
}

/// Escapes each word of `command`, puts it between `open` and `close`, and joins the words.
fn quote(command: &[&str], escapes: &[(char, &str)], open: &str, close: &str) -> String {
    let mut words = Vec::new();
    for word in command {
        let mut escaped = String::new();
        for letter in word.chars() {
            match escapes.iter().find(|(special, _)| *special == letter) {
                Some((_, escape)) => escaped.push_str(escape),
                None => escaped.push(letter),
            }
        }
        words.push(format!("{open}{escaped}{close}"));
    }
    words.join(" ")
}

/// Writes a systemd unit. It runs the command through `env`, because systemd allows no quote in a
/// program's own path.
fn unit(command: &[&str]) -> String {
    let escapes = [
        ('\\', r"\\"),
        ('"', r#"\""#),
        ('\n', r"\n"),
        ('\r', r"\r"),
        ('%', "%%"),
        ('$', "$$"),
    ];
    let command = quote(command, &escapes, "\"", "\"");
    format!(
        "[Unit]\nDescription={DESCRIPTION}\n\n\
         [Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/env {command}\n"
    )
}

/// The value is unescaped once as a string, and once more as a command line.
fn desktop_entry(command: &[&str]) -> String {
    let escapes = [
        ('\\', r"\\\\"),
        ('"', r#"\\""#),
        ('`', r"\\`"),
        ('$', r"\\$"),
        ('\n', r"\n"),
        ('\r', r"\r"),
        ('%', "%%"),
    ];
    let command = quote(command, &escapes, "\"", "\"");
    format!(
        "[Desktop Entry]\nType=Application\nName=cam\nComment={DESCRIPTION}\nExec=/usr/bin/env {command}\n"
    )
}

fn launch_agent(name: &str, command: &[&str]) -> String {
    let command = quote(
        command,
        &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")],
        "<string>",
        "</string>",
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n\
         <key>Label</key><string>{name}</string>\n\
         <key>ProgramArguments</key><array>{command}</array>\n\
         <key>RunAtLoad</key><true/>\n<key>AbandonProcessGroup</key><true/>\n</dict></plist>\n"
    )
}

/// Code page 65001 makes `cmd` read the next line as UTF-8. No path on Windows holds a quote.
fn batch(command: &[&str]) -> String {
    format!(
        "@rem {DESCRIPTION}\r\n@chcp 65001 >nul\r\n@{}\r\n",
        quote(command, &[('%', "%%")], "\"", "\"")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word_in_each_format() {
        let command = ["/o'b/100% $x/cam", "a&<b>\\\"\n用"];
        assert!(unit(&command).ends_with("env \"/o'b/100%% $$x/cam\" \"a&<b>\\\\\\\"\\n用\"\n"));
        assert!(
            launch_agent("n", &command)
                .contains("$x/cam</string> <string>a&amp;&lt;b&gt;\\\"\n用</string>")
        );
        assert!(
            batch(&[r"C:\R&D 100%\cam.exe", "用"])
                .ends_with("@\"C:\\R&D 100%%\\cam.exe\" \"用\"\r\n")
        );
    }
}
