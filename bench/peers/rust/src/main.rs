//! The kafka-protocol crate, decoding from shared `Bytes` so that it copies no string or record.
//! Usage: peer SECONDS WORK...

use std::hint::black_box;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::{BrokerId, FetchRequest, MetadataResponse, ProduceRequest};
use kafka_protocol::protocol::{Decodable, Encodable};
use kafka_protocol::records::{
    Compression, RecordBatchDecoder, RecordBatchEncoder, RecordEncodeOptions,
};

/// The crate cannot decode into a message that it has, so it lives by its allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn input(name: &str) -> Bytes {
    let folder = std::env::var("KWIRE_BENCH_INPUTS").unwrap();
    std::fs::read(Path::new(&folder).join(name)).unwrap().into()
}

/// The least time of one operation in nanoseconds, over a few samples.
fn time<T>(seconds: f64, mut run: impl FnMut() -> T) -> f64 {
    const SAMPLES: u32 = 5;
    let mut time_of = |count: u32| {
        let start = Instant::now();
        (0..count).for_each(|_| drop(black_box(run())));
        start.elapsed().as_secs_f64()
    };
    let mut count = 1;
    while time_of(count) < seconds / f64::from(SAMPLES) / 2.0 {
        count *= 2;
    }
    let best = (0..SAMPLES)
        .map(|_| time_of(count))
        .fold(f64::INFINITY, f64::min);
    best * 1e9 / f64::from(count)
}

/// Sums wrap in a release build, as they do on the other sides.
macro_rules! total {
    ($($value:expr),+) => { 0 $(+ $value as i64)+ };
}

fn of_id(id: (u64, u64)) -> i64 {
    total!(id.0, id.1)
}

fn of_brokers(ids: &[BrokerId]) -> i64 {
    ids.iter().map(|id| i64::from(id.0)).sum()
}

fn sum_metadata(response: &MetadataResponse) -> i64 {
    let cluster = response.cluster_id.as_ref().map_or(0, |id| id.len());
    let mut sum = total!(response.throttle_time_ms, cluster, response.controller_id.0);
    for broker in &response.brokers {
        let rack = broker.rack.as_ref().map_or(0, |rack| rack.len());
        sum += total!(broker.node_id.0, broker.host.len(), broker.port, rack);
    }
    for topic in &response.topics {
        let name = topic.name.as_ref().map_or(0, |name| name.len());
        sum += total!(
            topic.error_code,
            name,
            topic.is_internal,
            topic.topic_authorized_operations
        );
        sum += of_id(topic.topic_id.as_u64_pair());
        for each in &topic.partitions {
            sum += total!(
                each.error_code,
                each.partition_index,
                each.leader_id.0,
                each.leader_epoch
            );
            sum += of_brokers(&each.replica_nodes)
                + of_brokers(&each.isr_nodes)
                + of_brokers(&each.offline_replicas);
        }
    }
    sum
}

fn sum_fetch(request: &FetchRequest) -> i64 {
    let mut sum = total!(
        request.max_wait_ms,
        request.min_bytes,
        request.max_bytes,
        request.isolation_level
    );
    sum += total!(
        request.session_id,
        request.session_epoch,
        request.rack_id.len()
    );
    for topic in &request.topics {
        sum += of_id(topic.topic_id.as_u64_pair());
        for each in &topic.partitions {
            sum += total!(each.partition, each.current_leader_epoch, each.fetch_offset);
            sum += total!(
                each.last_fetched_epoch,
                each.log_start_offset,
                each.partition_max_bytes
            );
        }
    }
    for topic in &request.forgotten_topics_data {
        sum += of_id(topic.topic_id.as_u64_pair());
        sum += topic
            .partitions
            .iter()
            .map(|&each| i64::from(each))
            .sum::<i64>();
    }
    sum
}

fn sum_produce(request: &ProduceRequest) -> i64 {
    let id = request.transactional_id.as_ref().map_or(0, |id| id.len());
    let mut sum = total!(id, request.acks, request.timeout_ms);
    for topic in &request.topic_data {
        sum += total!(topic.name.len());
        for each in &topic.partition_data {
            sum += total!(each.index, each.records.as_ref().map_or(0, Bytes::len));
        }
    }
    sum
}

fn message<M: Decodable + Encodable>(
    words: &[&str],
    version: i16,
    sum: impl Fn(&M) -> i64,
    seconds: f64,
) -> (f64, i64) {
    let bytes = input(words[0]);
    let decode = || M::decode(&mut bytes.clone(), version).unwrap();
    if words[1] == "decode" {
        return (time(seconds, || sum(&decode())), sum(&decode()));
    }
    let decoded = decode();
    let mut out = BytesMut::new();
    let ns = time(seconds, || {
        out.clear();
        decoded.encode(&mut out, version).unwrap();
    });
    (ns, crc32c::crc32c(&out).into())
}

fn sum_batch(bytes: &Bytes) -> i64 {
    let of = |field: &Option<Bytes>| {
        field
            .as_ref()
            .map_or(0, |all| total!(all.len(), all[all.len() - 1]))
    };
    let batch = RecordBatchDecoder::decode(&mut bytes.clone()).unwrap();
    batch
        .records
        .iter()
        .map(|each| each.offset + each.timestamp + of(&each.key) + of(&each.value))
        .sum()
}

/// The crate's own libraries, at kwire's levels. Left alone it takes gzip's level 6 and lz4's HC.
fn compress_fast(records: &[u8], out: &mut BytesMut, codec: Compression) -> io::Result<()> {
    if codec == Compression::Gzip {
        let mut encoder = flate2::write::GzEncoder::new(out.writer(), flate2::Compression::new(1));
        encoder.write_all(records)?;
        return encoder.try_finish();
    }
    let mut encoder = lz4::EncoderBuilder::new()
        .block_mode(lz4::BlockMode::Independent)
        .block_checksum(lz4::liblz4::BlockChecksum::NoBlockChecksum)
        .checksum(lz4::ContentChecksum::NoChecksum)
        .build(out.writer())?;
    encoder.write_all(records)?;
    encoder.finish().1
}

fn batch(words: &[&str], seconds: f64) -> (f64, i64) {
    let bytes = input(&format!("batch-{}", words.get(2).unwrap_or(&"none")));
    if words[1] == "read" {
        return (time(seconds, || sum_batch(&bytes)), sum_batch(&bytes));
    }
    let samples = RecordBatchDecoder::decode(&mut bytes.clone()).unwrap();
    let options = RecordEncodeOptions {
        version: 2,
        compression: samples.compression,
    };
    let compressor = matches!(samples.compression, Compression::Gzip | Compression::Lz4).then_some(
        |records: &mut BytesMut, out: &mut BytesMut, codec| Ok(compress_fast(records, out, codec)?),
    );
    let mut out = BytesMut::new();
    let ns = time(seconds, || {
        out.clear();
        RecordBatchEncoder::encode_with_custom_compression(
            &mut out,
            &samples.records,
            &options,
            compressor,
        )
        .unwrap();
    });
    let built = out.freeze();
    let again = RecordBatchDecoder::decode(&mut built.clone()).unwrap();
    assert!(again == samples, "built another batch than it was given");
    (ns, sum_batch(&built))
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let seconds = arguments.next().unwrap().parse().unwrap();
    for name in arguments {
        let words: Vec<&str> = name.split('-').collect();
        let (ns, answer) = match words[0] {
            "metadata" => message(&words, 12, sum_metadata, seconds),
            "fetch" => message(&words, 15, sum_fetch, seconds),
            "produce" => message(&words, 9, sum_produce, seconds),
            _ => batch(&words, seconds),
        };
        println!("{name} {ns} {}", answer as u64);
    }
}
