//! What a program is owed in answer to its queries.

use std::sync::{Arc, Mutex, PoisonError};

use alacritty_terminal::event::{Event, EventListener};

const REPLIES_LIMIT: usize = 64 * 1024;

/// Answers to the program's queries, in the order it asked.
#[derive(Clone, Default)]
pub struct Replies(Arc<Mutex<Vec<u8>>>);

impl Replies {
    pub fn push(&self, reply: &str) {
        let mut replies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if replies.len() < REPLIES_LIMIT {
            replies.extend(reply.bytes());
        }
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl EventListener for Replies {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(reply) = event {
            self.push(&reply);
        }
    }
}
