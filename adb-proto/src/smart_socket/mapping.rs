//! The grammar that forwards (asked of a server) and reverses (asked of a device, after `reverse:`) share.

use std::fmt;

/// A change to, or a question about, a table of listening sockets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MappingRequest {
    /// Listen on one socket and carry each connection to another.
    Add {
        /// Where to listen.
        listen: String,
        /// Where to connect, on the other side.
        connect: String,
        /// Whether to replace a mapping that already listens there.
        rebind: bool,
    },
    /// Stop listening on this socket.
    Remove(String),
    /// Stop listening on every socket.
    RemoveAll,
    /// List the mappings.
    List,
}

impl MappingRequest {
    /// Reads a request, without its `host:` or `reverse:` prefix.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(specs) = text.strip_prefix("forward:") {
            let unprefixed = specs.strip_prefix("norebind:");
            let (listen, connect) = unprefixed.unwrap_or(specs).split_once(';')?;
            let sound = !listen.is_empty() && !connect.is_empty() && !connect.contains(';');
            return sound.then(|| Self::Add {
                listen: listen.into(),
                connect: connect.into(),
                rebind: unprefixed.is_none(),
            });
        }
        match text {
            "killforward-all" => Some(Self::RemoveAll),
            "list-forward" => Some(Self::List),
            _ => text.strip_prefix("killforward:").map(|listen| Self::Remove(listen.into())),
        }
    }
}

impl fmt::Display for MappingRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Add { listen, connect, rebind: true } => write!(f, "forward:{listen};{connect}"),
            Self::Add { listen, connect, rebind: false } => write!(f, "forward:norebind:{listen};{connect}"),
            Self::Remove(listen) => write!(f, "killforward:{listen}"),
            Self::RemoveAll => f.write_str("killforward-all"),
            Self::List => f.write_str("list-forward"),
        }
    }
}

/// One line of the answer to [`MappingRequest::List`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedMapping {
    /// For a forward the device's serial, and for a reverse the device's name for the link.
    pub owner: String,
    /// Where it listens.
    pub listen: String,
    /// Where it connects.
    pub connect: String,
}

impl ListedMapping {
    /// Reads a list. Serials and socket paths may hold spaces, so a line is split where a socket's kind begins.
    pub fn parse_list(text: &str) -> Vec<Self> {
        const KINDS: [&str; 9] =
            ["tcp", "local", "localabstract", "localreserved", "localfilesystem", "dev", "dev-raw", "jdwp", "vsock"];
        fn split(text: &str) -> Option<(&str, &str)> {
            let starts_socket =
                |at: &usize| text[at + 1..].split_once(':').is_some_and(|(kind, _)| KINDS.contains(&kind));
            let spaces = || text.match_indices(' ').map(|(at, _)| at);
            spaces().find(starts_socket).or(spaces().next()).map(|at| (&text[..at], &text[at + 1..]))
        }
        let parse = |line| {
            let (owner, sockets) = split(line)?;
            let (listen, connect) = split(sockets)?;
            Some(Self { owner: owner.into(), listen: listen.into(), connect: connect.into() })
        };
        text.lines().filter_map(parse).collect()
    }
}

impl fmt::Display for ListedMapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.owner, self.listen, self.connect)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forward_needs_exactly_two_sockets() {
        for text in ["forward:tcp:1", "forward:;tcp:1", "forward:tcp:1;", "forward:tcp:1;tcp:2;tcp:3"] {
            assert_eq!(MappingRequest::parse(text), None, "{text}");
        }
    }

    #[test]
    fn spaces_in_serials_and_paths_do_not_shift_the_columns() {
        let listed = ListedMapping {
            owner: "adb-X-abc (2)._adb-tls-connect._tcp".into(),
            listen: "localfilesystem:/tmp/my socket".into(),
            connect: "localabstract:a b".into(),
        };
        assert_eq!(ListedMapping::parse_list(&format!("{listed}\n\n")), [listed]);
    }
}
