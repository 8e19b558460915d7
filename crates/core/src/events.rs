//! What work tells its caller as it goes.

/// Sent to the listener of a [`Context`](crate::Context), from any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// What was done.
    Notice(&'a str),
    /// Something that may change what a result means.
    Warning(&'a str),
    /// A figure that helps only in finding a fault.
    Debug(&'a str),
    /// `done` of a task's steps are done. Without a `total`, the steps are rows.
    Progress {
        task: &'a str,
        done: usize,
        total: Option<usize>,
    },
    /// The task has ended, well or not.
    Finished { task: &'a str },
}
