//! The krabka-protocol crate, with its borrowed messages and its summaries of records.

use bytes::{BufMut, Bytes};
use krabka_compression::{CompressionType, RecordDecompressionPolicy};
use krabka_protocol::borrowed::{
    fetch_request::FetchRequest, fetch_response::FetchResponse,
    metadata_response::MetadataResponse, produce_request::ProduceRequest,
};
use krabka_protocol::owned::{self, request_header::RequestHeader};
use krabka_protocol::primitives::uuid::Uuid;
use krabka_protocol::records::{
    produce_framing, validate_one_v2_batch, RecordBatch, RecordBatchBorrowed, RecordsPayload,
    RecordsPayloadBorrowed,
};
use krabka_protocol::{Decode, DecodeBorrow, Encode};
use peer::*;

/// What a batch's length field leaves out.
const LOG_OVERHEAD: i32 = 12;

fn borrow<'a, M: DecodeBorrow<'a>>(mut bytes: &'a [u8], version: i16) -> M {
    M::decode_borrow(&mut bytes, version).unwrap()
}

fn of_id(id: &Uuid) -> i64 {
    let both = u128::from_be_bytes(id.0);
    total!(both >> 64, both)
}

fn of_text(text: Option<&str>) -> usize {
    text.map_or(0, str::len)
}

fn of_numbers(numbers: &[i32]) -> i64 {
    numbers.iter().map(|&each| i64::from(each)).sum()
}

fn sum_metadata(bytes: &Bytes) -> i64 {
    let response: MetadataResponse = borrow(bytes, METADATA_VERSION);
    let cluster = of_text(response.cluster_id);
    let mut sum = total!(response.throttle_time_ms, cluster, response.controller_id);
    for broker in &response.brokers {
        let rack = of_text(broker.rack);
        sum += total!(broker.node_id, broker.host.len(), broker.port, rack);
    }
    for topic in &response.topics {
        sum += total!(topic.error_code, of_text(topic.name), topic.is_internal);
        sum += total!(of_id(&topic.topic_id), topic.topic_authorized_operations);
        for each in &topic.partitions {
            sum += total!(each.error_code, each.partition_index);
            sum += total!(each.leader_id, each.leader_epoch);
            sum += of_numbers(&each.replica_nodes)
                + of_numbers(&each.isr_nodes)
                + of_numbers(&each.offline_replicas);
        }
    }
    sum
}

fn sum_fetch(bytes: &Bytes) -> i64 {
    let request: FetchRequest = borrow(bytes, FETCH_VERSION);
    let mut sum = total!(request.max_wait_ms, request.min_bytes, request.max_bytes);
    sum += total!(request.isolation_level, request.rack_id.len());
    sum += total!(request.session_id, request.session_epoch);
    for topic in &request.topics {
        sum += of_id(&topic.topic_id);
        for each in &topic.partitions {
            sum += total!(each.partition, each.current_leader_epoch, each.fetch_offset);
            sum += total!(each.last_fetched_epoch, each.log_start_offset);
            sum += total!(each.partition_max_bytes);
        }
    }
    for topic in &request.forgotten_topics_data {
        sum += of_id(&topic.topic_id) + of_numbers(&topic.partitions);
    }
    sum
}

fn batches_of<'a>(records: &'a Option<RecordsPayloadBorrowed>) -> &'a [RecordBatchBorrowed<'a>] {
    match records {
        Some(RecordsPayloadBorrowed::V2(batches)) => batches,
        _ => &[],
    }
}

/// This way also checks the batch's CRC, which the work does not ask for.
fn sum_produce(bytes: &Bytes) -> i64 {
    let request: ProduceRequest = borrow(bytes, PRODUCE_VERSION);
    let id = of_text(request.transactional_id);
    let mut sum = total!(id, request.acks, request.timeout_ms);
    for topic in &request.topic_data {
        sum += total!(topic.name.len());
        for each in &topic.partition_data {
            sum += total!(each.index);
            for batch in batches_of(&each.records) {
                sum += total!(LOG_OVERHEAD, batch.header().batch_length.get());
            }
        }
    }
    sum
}

/// The way of krabka's broker, which leaves the batch closed but copies the names.
fn sum_produce_framing(bytes: &Bytes) -> i64 {
    let request = produce_framing(bytes.clone(), PRODUCE_VERSION).unwrap();
    let id = of_text(request.transactional_id.as_deref());
    let mut sum = total!(id, request.acks, request.timeout_ms);
    for topic in &request.topics {
        sum += total!(topic.name.len());
        for each in &topic.partitions {
            sum += total!(each.partition, each.records.as_ref().map_or(0, Bytes::len));
        }
    }
    sum
}

fn encode<'a, M: DecodeBorrow<'a> + Encode>(row: &Row, bytes: &'a [u8], version: i16) {
    let message: M = borrow(bytes, version);
    time_writing!(row, |out| message.encode(out, version).unwrap(), crc_of);
}

fn sum_summaries(bytes: &Bytes) -> i64 {
    let batch = validate_one_v2_batch(bytes).unwrap();
    let base = batch.header.base_offset.get() + batch.header.base_timestamp.get();
    let mut sum = 0;
    batch
        .validate_record_summaries_with(RecordDecompressionPolicy::default(), |each| {
            sum += base + total!(each.offset_delta, each.timestamp_delta, each.header_count);
            sum += of_field(each.key) + of_field(each.value);
        })
        .unwrap();
    sum
}

fn sum_records(batch: &RecordBatchBorrowed) -> i64 {
    let base = batch.header().base_offset.get() + batch.header().base_timestamp.get();
    let mut sum = 0;
    for record in batch {
        let each = record.unwrap();
        sum += base + total!(each.offset_delta, each.timestamp_delta, each.headers.len());
        sum += of_field(each.key) + of_field(each.value);
    }
    sum
}

fn read_batch(row: &Row, bytes: &Bytes) {
    row.read(bytes, sum_summaries);
    row.read(bytes, |bytes| sum_records(&borrow(bytes, 0)));
}

fn owned_batch(bytes: &[u8]) -> RecordBatch {
    borrow::<RecordBatchBorrowed>(bytes, 0).to_owned().unwrap()
}

fn build_batch(row: &Row, bytes: &Bytes) {
    let batch = owned_batch(bytes);
    let answer = |built: &[u8]| {
        let is_same = owned_batch(built) == batch;
        assert!(is_same, "built another batch than it was given");
        sum_summaries(&Bytes::copy_from_slice(built))
    };
    let codec = batch.attributes.compression();
    if codec == CompressionType::None {
        // It saves the copy that `encode_batch` ends with.
        let build = || batch.encode_to_bytes().unwrap();
        row.report(row.time(build), answer(&build()));
    }
    // gzip is at level 1, as on kwire's side. With no level, this is `encode_batch`.
    let level = (codec == CompressionType::Gzip).then_some(1);
    time_writing!(
        row,
        |out| batch.encode_with_compression_level(out, level).unwrap(),
        answer
    );
}

/// A decoded response has opened its batches, and offers no summaries of their records.
fn sum_fetch_response(bytes: &Bytes) -> i64 {
    let response: FetchResponse = borrow(bytes, FETCH_VERSION);
    let mut sum = 0;
    for topic in &response.responses {
        for each in &topic.partitions {
            sum += total!(each.partition_index, each.error_code, each.high_watermark);
            for batch in batches_of(&each.records) {
                sum += sum_records(batch);
            }
        }
    }
    sum
}

fn build_produce_request(row: &Row) {
    type Request = owned::produce_request::ProduceRequest;
    let mut given = input("produce-request").slice(FRAME_PREFIX..);
    let header = RequestHeader::decode(&mut given, HEADER_VERSION).unwrap();
    let with_records = Request::decode(&mut given, PRODUCE_VERSION).unwrap();
    let frame = |request: &Request, out: &mut Vec<u8>| {
        out.put_i32(0);
        header.encode(out, HEADER_VERSION).unwrap();
        request.encode(out, PRODUCE_VERSION).unwrap();
        set_frame_size(out);
    };
    time_writing!(row, Vec::new(), |out| frame(&with_records, out), crc_of);

    // The other way encodes each batch first, and so adds up its size only once.
    let mut with_bytes = with_records.clone();
    let mut build = |out: &mut Vec<u8>| {
        for (to, from) in (with_bytes.topic_data.iter_mut()).zip(&with_records.topic_data) {
            for (to, from) in to.partition_data.iter_mut().zip(&from.partition_data) {
                let batch = &from.records.as_ref().unwrap().as_v2().unwrap()[0];
                to.records = None; // Its memory serves the next batch.
                to.records = Some(RecordsPayload::Raw(batch.encode_to_bytes().unwrap()));
            }
        }
        frame(&with_bytes, out);
    };
    time_writing!(row, Vec::new(), |out| build(out), crc_of);
}

fn main() {
    for row in rows() {
        let batch = |kind: &[&str]| input(&format!("batch-{}", kind.first().unwrap_or(&"none")));
        let metadata = |kind: &[&str]| input(&[&["metadata"], kind].concat().join("-"));
        match row.words().as_slice() {
            ["metadata", "decode", kind @ ..] => row.read(&metadata(kind), sum_metadata),
            ["metadata", "encode", kind @ ..] => {
                encode::<MetadataResponse>(&row, &metadata(kind), METADATA_VERSION);
            }
            ["fetch", "decode"] => row.read(&input("fetch"), sum_fetch),
            ["fetch", "encode"] => encode::<FetchRequest>(&row, &input("fetch"), FETCH_VERSION),
            ["produce", "decode"] => {
                row.read(&input("produce"), sum_produce);
                row.read(&input("produce"), sum_produce_framing);
            }
            ["batch", "read", kind @ ..] => read_batch(&row, &batch(kind)),
            ["batch", "build", kind @ ..] => build_batch(&row, &batch(kind)),
            ["fetch", "response", "read"] => row.read(&input("fetch-response"), sum_fetch_response),
            ["produce", "request", "build"] => build_produce_request(&row),
            _ => panic!("no such work: {}", row.name),
        }
    }
}
