//! Ends a logon that was left behind inside the SDK.
//!
//! It has no handle yet that could name its socket, and the SDK waits for a silent gateway for ever. Linux tells
//! which descriptor a thread waits on, and shutting that ends the wait. Elsewhere the thread stays.

use std::fs::File;
use std::sync::mpsc::{self, Receiver, Sender};

/// Goes to the thread that logs on.
pub struct Line(Sender<File>);

/// Stays with the thread that waits for it.
pub struct Rescue(Receiver<File>);

pub fn prepare() -> (Line, Rescue) {
    let (sender, receiver) = mpsc::channel();
    (Line(sender), Rescue(receiver))
}

impl Line {
    /// The open file keeps referring to this thread, even if its id is given to another.
    pub fn tie_to_this_thread(self) {
        let _ = File::open("/proc/thread-self/syscall").map(|file| self.0.send(file));
    }
}

impl Rescue {
    /// Shuts whatever socket the thread waits on, until it has ended. This does not wait.
    pub fn start(self) {
        let watch = move || self.0.recv().map(|system_call| watch(&system_call));
        let _ = std::thread::Builder::new().name("erpl-rescue".to_owned()).spawn(watch);
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn watch(_system_call: &File) {}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn watch(system_call: &File) {
    use std::os::unix::fs::FileExt;

    use super::socket::Socket;
    use crate::transport::Patience;

    // The kernel writes the call's number and its arguments, and fails once the thread has ended.
    let polled = || -> std::io::Result<Option<i32>> {
        let (mut text, mut descriptor) = ([0; 256], [0; 4]);
        let length = system_call.read_at(&mut text, 0)?;
        let text = String::from_utf8_lossy(&text[..length]);
        let [number, list, "0x1", ..] = text.split(' ').collect::<Vec<_>>()[..] else { return Ok(None) };
        let (Ok(libc::SYS_poll), Ok(list)) =
            (number.parse(), u64::from_str_radix(list.trim_start_matches("0x"), 16))
        else {
            return Ok(None);
        };
        File::open("/proc/self/mem")?.read_exact_at(&mut descriptor, list)?;
        Ok(Some(i32::from_ne_bytes(descriptor)))
    };
    loop {
        std::thread::sleep(Patience::TICK);
        match polled() {
            Ok(Some(number)) => Socket::shut(number, || polled().is_ok_and(|again| again == Some(number))),
            Ok(None) => {}
            Err(_) => return,
        }
    }
}
