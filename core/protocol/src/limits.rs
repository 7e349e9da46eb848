//! Every size limit. Past one, a request gets `too_large`, naming it.

pub const REQUEST_BYTES: usize = 8 << 20;
/// Fields and list entries in one body, at any depth.
pub const REQUEST_VALUES: usize = 100_000;
/// A streamed table or import.
pub const STREAM_BYTES: u64 = 100_000_000;
pub const TEXT_BYTES: usize = 256 << 10;
pub const ARTIFACT_BYTES: usize = 1 << 20;

pub const BOARD_KEY_CHARS: usize = 16;
pub const NAME_CHARS: usize = 64;
pub const TITLE_CHARS: usize = 500;
/// Labels, capability keys, revisions and other single words.
pub const TAG_CHARS: usize = 255;
/// Checks, capability descriptions and paths.
pub const SENTENCE_CHARS: usize = 2_000;

pub const ARTIFACTS: usize = 32;
pub const ITEMS: usize = 1_000;
pub const DEPENDENCIES: usize = 1_000;
pub const BATCH: usize = 1_000;
pub const IMPORTED_TASKS: usize = 200_000;
pub const IMPORTED_COMMENTS: usize = 10_000;
pub const PAGE: usize = 1_000;
/// Labels, checks or capabilities on one task or agent.
pub const TAGS: usize = 100;

pub const SLOTS: i64 = 64;
pub const LEASE_SECONDS: i64 = 30 * 86_400;
pub const WAIT_SECONDS: i64 = 50;

/// For each actor, on each server. Past these, the answer is `rate_limited`.
pub const REQUESTS_AT_ONCE: usize = 512;
pub const WAITS_AT_ONCE: usize = 2_048;
pub const PASSWORDS_A_MINUTE: u32 = 10;
