//! Replacing the server by another program, with every pane alive.
//!
//! The process stays the same, so the panes' programs stay its children. Their terminals, the socket
//! and the lock wait in a socket pair, whose other end is the new program's stdin. So does a file
//! with no name, which holds the rest: it has environments in it, which must reach no folder.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Seek};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};

use super::stations::revival::Handed;
use crate::model::card::Card;
use crate::model::config::{Config, Home};
use crate::model::protocol::{Fault, Request};
use crate::model::{Env, RunId};
use crate::system::store::Store;
use crate::system::{process, text};

/// Raised when an older server's [`Will`] no longer reads as it is.
const FORMAT: u32 = 1;
/// Below what any system takes in one message.
const DESCRIPTORS_EACH: usize = 64;
const PROBE_LIMIT: Duration = Duration::from_secs(20);
const READY: &str = "ready to take over";

/// What a server knows and never stores. A new field needs a default.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Will {
    pub stations: Vec<Handed>,
    pub run_envs: Vec<(RunId, Env)>,
    pub cards: Vec<Card>,
    /// Those whose cards waited. Making them again raises the cards again.
    pub requests: Vec<(Request, Env)>,
}

pub struct Estate {
    pub will: Will,
    /// The socket and the lock.
    pub listener: [OwnedFd; 2],
    pub terminals: Vec<OwnedFd>,
}

/// The new program's side of [`probe`].
pub fn answer_probe(home: &Home, format: u32) -> Result<&'static str, Fault> {
    if format != FORMAT {
        return Err(Fault::refused("it cannot read what this server would hand it"));
    }
    Config::load(home)?;
    Store::check_format(home)?;
    Ok(READY)
}

/// Fails unless `program` starts here, and says that it can take over.
pub fn probe(program: &Path, env: &Env) -> Result<(), Fault> {
    let mut command = process::command(program, Path::new("/"), env);
    let why = match process::output(
        command.args(["server", "probe", &FORMAT.to_string()]),
        &[],
        PROBE_LIMIT,
    ) {
        Ok(output) if output.status.success() && output.stdout.trim_ascii() == READY.as_bytes() => {
            return Ok(());
        }
        Ok(output) => match text::last_lines(&String::from_utf8_lossy(&output.stderr), 2) {
            "" => output.status.to_string(),
            said => said.trim_start_matches("error: ").to_owned(),
        },
        Err(error) => error.to_string(),
    };
    Err(Fault::refused(format!(
        "{} cannot take over, so the server goes on as it was: {why}",
        program.display()
    )))
}

impl Estate {
    /// Becomes `program`. It returns only if that fails, with nothing lost.
    pub fn pass_to(&self, program: &Path, env: &Env) -> io::Error {
        match self.pack() {
            Ok(stdin) => {
                let mut command = process::command(program, Path::new("/"), env);
                command.args(["server", "inherit"]).stdin(stdin).exec()
            }
            Err(error) => error,
        }
    }

    fn pack(&self) -> io::Result<OwnedFd> {
        let mut file = nameless_file()?;
        serde_json::to_writer(io::BufWriter::new(&file), &self.will)?;
        file.rewind()?;
        let others = self.listener.iter().chain(&self.terminals).map(AsFd::as_fd);
        let descriptors: Vec<_> = [file.as_fd()].into_iter().chain(others).collect();
        let (ours, theirs) = UnixStream::pair()?;
        for some in descriptors.chunks(DESCRIPTORS_EACH) {
            let mut space =
                [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS_EACH))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(some));
            sendmsg(&ours, &[IoSlice::new(b".")], &mut control, SendFlags::empty())?;
        }
        Ok(theirs.into())
    }

    /// Takes what the last server left on stdin.
    pub fn receive() -> io::Result<Self> {
        let mut descriptors = Vec::new();
        loop {
            let mut space =
                [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS_EACH))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let got = recvmsg(
                io::stdin(),
                &mut [IoSliceMut::new(&mut [0])],
                &mut control,
                RecvFlags::empty(),
            )?;
            for message in control.drain() {
                if let RecvAncillaryMessage::ScmRights(some) = message {
                    descriptors.extend(some);
                }
            }
            if got.bytes == 0 {
                break;
            }
        }
        descriptors.iter().try_for_each(|it| fcntl_setfd(it, FdFlags::CLOEXEC))?;
        let terminals = descriptors.split_off(descriptors.len().min(3));
        let [file, socket, lock] =
            descriptors.try_into().map_err(|_| io::Error::other("nothing was handed over"))?;
        // As bytes, so that the protocol's types need no second reader compiled for them.
        let will = serde_json::from_slice(io::read_to_string(File::from(file))?.as_bytes())?;
        Ok(Self { will, listener: [socket, lock], terminals })
    }
}

#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("kitchen", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}
