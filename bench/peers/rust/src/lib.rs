//! What the Rust peers share. Each is a program of its own, run as: PROGRAM SECONDS WORK...

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use bytes::Bytes;

/// Neither crate can decode into a message that it has, so both live by their allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub const METADATA_VERSION: i16 = 12;
pub const FETCH_VERSION: i16 = 15;
pub const PRODUCE_VERSION: i16 = 9;
pub const HEADER_VERSION: i16 = 2;
pub const FRAME_PREFIX: usize = 4;

pub fn input(name: &str) -> Bytes {
    let folder = std::env::var("KWIRE_BENCH_INPUTS").unwrap();
    std::fs::read(Path::new(&folder).join(name)).unwrap().into()
}

/// One piece of work. A peer reports each way that it has of doing it, and the fastest counts.
pub struct Row {
    pub name: String,
    seconds: f64,
}

pub fn rows() -> impl Iterator<Item = Row> {
    let mut arguments = std::env::args().skip(1);
    let seconds = arguments.next().unwrap().parse().unwrap();
    arguments.map(move |name| Row { name, seconds })
}

impl Row {
    pub fn words(&self) -> Vec<&str> {
        self.name.split('-').collect()
    }

    /// The least time of one operation in nanoseconds, over a few samples.
    pub fn time<T>(&self, mut run: impl FnMut() -> T) -> f64 {
        const SAMPLES: u32 = 5;
        let mut time_of = |count: u32| {
            let start = Instant::now();
            (0..count).for_each(|_| drop(black_box(run())));
            start.elapsed().as_secs_f64()
        };
        let mut count = 1;
        while time_of(count) < self.seconds / f64::from(SAMPLES) / 2.0 {
            count *= 2;
        }
        let best = (0..SAMPLES)
            .map(|_| time_of(count))
            .fold(f64::INFINITY, f64::min);
        best * 1e9 / f64::from(count)
    }

    pub fn report(&self, ns: f64, answer: i64) {
        println!("{} {ns} {}", self.name, answer as u64);
    }

    /// For work that returns its answer.
    pub fn read(&self, bytes: &Bytes, sum: impl Fn(&Bytes) -> i64) {
        self.report(self.time(|| sum(black_box(bytes))), sum(bytes));
    }
}

/// Times `$write` into each kind of reused buffer. `$answer` takes the bytes that it wrote.
#[macro_export]
macro_rules! time_writing {
    ($row:expr, |$out:ident| $write:expr, $answer:expr) => {{
        $crate::time_writing!($row, Vec::<u8>::new(), |$out| $write, $answer);
        $crate::time_writing!($row, bytes::BytesMut::new(), |$out| $write, $answer);
    }};
    ($row:expr, $empty:expr, |$out:ident| $write:expr, $answer:expr) => {{
        let mut buffer = $empty;
        let ns = $row.time(|| {
            let $out = &mut buffer;
            $out.clear();
            $write;
        });
        $row.report(ns, $answer(&buffer[..]));
    }};
}

/// Sums wrap in a release build, as they do on the other sides.
#[macro_export]
macro_rules! total {
    ($($value:expr),+) => { 0 $(+ $value as i64)+ };
}

/// What a record's key or value adds to a sum.
#[inline]
pub fn of_field(field: Option<&[u8]>) -> i64 {
    match field {
        Some(all @ [.., last]) => total!(all.len(), *last),
        _ => 0,
    }
}

pub fn crc_of(bytes: &[u8]) -> i64 {
    crc32c::crc32c(bytes).into()
}

pub fn set_frame_size(frame: &mut [u8]) {
    let (prefix, rest) = frame.split_at_mut(FRAME_PREFIX);
    prefix.copy_from_slice(&(rest.len() as u32).to_be_bytes());
}
