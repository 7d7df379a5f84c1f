//! The kafka-protocol crate, decoding from shared `Bytes` so that it copies no string or record.

use std::io::{self, Write};

use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::{
    BrokerId, FetchRequest, FetchResponse, MetadataResponse, ProduceRequest, RequestHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable};
use kafka_protocol::records::{
    Compression, RecordBatchDecoder, RecordBatchEncoder, RecordEncodeOptions,
};
use peer::*;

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

fn message<M: Decodable + Encodable>(row: &Row, name: &str, version: i16, sum: impl Fn(&M) -> i64) {
    let bytes = input(name);
    let decode = |bytes: &Bytes| M::decode(&mut bytes.clone(), version).unwrap();
    if row.words()[1] == "decode" {
        return row.read(&bytes, |bytes| sum(&decode(bytes)));
    }
    let decoded = decode(&bytes);
    time_writing!(row, |out| decoded.encode(out, version).unwrap(), crc_of);
}

fn sum_batches(mut rest: Bytes) -> i64 {
    let mut sum = 0;
    while !rest.is_empty() {
        for each in &RecordBatchDecoder::decode(&mut rest).unwrap().records {
            sum += total!(each.offset, each.timestamp, each.headers.len());
            sum += of_field(each.key.as_deref()) + of_field(each.value.as_deref());
        }
    }
    sum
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

fn build_batch(row: &Row, bytes: Bytes) {
    let samples = RecordBatchDecoder::decode(&mut bytes.clone()).unwrap();
    let records = &samples.records;
    let options = RecordEncodeOptions {
        version: 2,
        compression: samples.compression,
    };
    let answer = |built: &[u8]| {
        let built = Bytes::copy_from_slice(built);
        let again = RecordBatchDecoder::decode(&mut built.clone()).unwrap();
        assert!(again == samples, "built another batch than it was given");
        sum_batches(built)
    };
    if !matches!(samples.compression, Compression::Gzip | Compression::Lz4) {
        return time_writing!(
            row,
            |out| RecordBatchEncoder::encode(out, records, &options).unwrap(),
            answer
        );
    }
    let hook = Some(|plain: &mut BytesMut, out: &mut BytesMut, codec| {
        Ok(compress_fast(plain, out, codec)?)
    });
    time_writing!(
        row,
        BytesMut::new(),
        |out| RecordBatchEncoder::encode_with_custom_compression(out, records, &options, hook)
            .unwrap(),
        answer
    );
}

fn sum_fetch_response(bytes: &Bytes) -> i64 {
    let response = FetchResponse::decode(&mut bytes.clone(), FETCH_VERSION).unwrap();
    let mut sum = 0;
    for topic in response.responses {
        for each in topic.partitions {
            sum += total!(each.partition_index, each.error_code, each.high_watermark);
            sum += each.records.map_or(0, sum_batches);
        }
    }
    sum
}

fn build_produce_request(row: &Row) {
    let mut given = input("produce-request").slice(FRAME_PREFIX..);
    let header = RequestHeader::decode(&mut given, HEADER_VERSION).unwrap();
    let mut request = ProduceRequest::decode(&mut given, PRODUCE_VERSION).unwrap();
    let mut samples = Vec::new();
    for topic in &mut request.topic_data {
        for each in &mut topic.partition_data {
            let mut batch = each.records.take().unwrap();
            samples.push(RecordBatchDecoder::decode(&mut batch).unwrap().records);
        }
    }
    let options = RecordEncodeOptions {
        version: 2,
        compression: Compression::None,
    };
    let mut buffers = vec![BytesMut::new(); samples.len()];
    let mut build = |out: &mut Vec<u8>| {
        let topics = request.topic_data.iter_mut();
        let partitions = topics.flat_map(|topic| &mut topic.partition_data);
        for ((each, records), buffer) in partitions.zip(&samples).zip(&mut buffers) {
            // Once the last batch is dropped, `reserve` takes its memory back.
            let size = each.records.take().map_or(0, |last| last.len());
            buffer.reserve(size);
            RecordBatchEncoder::encode(buffer, records, &options).unwrap();
            each.records = Some(buffer.split().freeze());
        }
        out.put_i32(0);
        header.encode(out, HEADER_VERSION).unwrap();
        request.encode(out, PRODUCE_VERSION).unwrap();
        set_frame_size(out);
    };
    time_writing!(row, Vec::new(), |out| build(out), crc_of);
}

fn main() {
    for row in rows() {
        let batch = |kind: &[&str]| input(&format!("batch-{}", kind.first().unwrap_or(&"none")));
        match row.words().as_slice() {
            ["fetch", "response", "read"] => row.read(&input("fetch-response"), sum_fetch_response),
            ["produce", "request", "build"] => build_produce_request(&row),
            ["metadata", _] => message(&row, "metadata", METADATA_VERSION, sum_metadata),
            ["metadata", _, _] => message(&row, "metadata-uneven", METADATA_VERSION, sum_metadata),
            ["fetch", _] => message(&row, "fetch", FETCH_VERSION, sum_fetch),
            ["produce", _] => message(&row, "produce", PRODUCE_VERSION, sum_produce),
            ["batch", "read", kind @ ..] => row.read(&batch(kind), |all| sum_batches(all.clone())),
            ["batch", "build", kind @ ..] => build_batch(&row, batch(kind)),
            _ => panic!("no such work: {}", row.name),
        }
    }
}
