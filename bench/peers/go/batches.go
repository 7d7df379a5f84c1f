package main

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const lengthEnd, crcStart, maxTimestampStart, headerSize = 12, 21, 35, 61

type oneBuffer []byte

func (buffer oneBuffer) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	return buffer[:0]
}
func (oneBuffer) PutDecompressBytes([]byte) {}

// It reads into one kmsg.Record, which is less work than the kgo.Record that the client makes of it.
type batchReader struct {
	decompressor kgo.Decompressor
	batch        kmsg.RecordBatch
	record       kmsg.Record
	records      []byte
}

func newBatchReader() *batchReader {
	return &batchReader{decompressor: kgo.DefaultDecompressor(make(oneBuffer, 1<<20))}
}

func (reader *batchReader) open(encoded []byte) {
	must(reader.batch.UnsafeReadFrom(encoded))
	if crc32.Checksum(encoded[crcStart:], castagnoli) != uint32(reader.batch.CRC) {
		panic("bad CRC")
	}
	var err error
	reader.records, err = reader.decompressor.Decompress(reader.batch.Records, kgo.CompressionCodecType(reader.batch.Attributes&7))
	must(err)
}

func (reader *batchReader) next() *kmsg.Record {
	length, used := kbin.Varint(reader.records)
	size := used + int(length)
	must(reader.record.UnsafeReadFrom(reader.records[:size]))
	reader.records = reader.records[size:]
	return &reader.record
}

func ofBytes(field []byte) int64 {
	if len(field) == 0 {
		return 0
	}
	return int64(len(field)) + int64(field[len(field)-1])
}

func (reader *batchReader) sum(encoded []byte) uint64 {
	reader.open(encoded)
	var sum int64
	for range reader.batch.NumRecords {
		record := reader.next()
		sum += reader.batch.FirstOffset + int64(record.OffsetDelta) + reader.batch.FirstTimestamp + record.TimestampDelta64
		sum += ofBytes(record.Key) + ofBytes(record.Value) + int64(len(record.Headers))
	}
	return uint64(sum)
}

// gzip is at level 1, as on kwire's side.
var codecs = map[string]kgo.CompressionCodec{
	"gzip": kgo.GzipCompression().WithLevel(1), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

type sample struct {
	timestamp  int64
	key, value []byte
	headers    []kmsg.Header
}

// It builds one batch again and again, in buffers that it keeps.
type batchBuilder struct {
	batch        kmsg.RecordBatch
	samples      []sample
	compressor   kgo.Compressor
	records, out []byte
	compressed   bytes.Buffer
}

// It takes the records of the encoded batch. Any name but a codec's means no compression.
func newBatchBuilder(encoded []byte, codec string) *batchBuilder {
	reader := newBatchReader()
	reader.open(encoded)
	builder := &batchBuilder{batch: reader.batch}
	builder.batch.Records = nil
	for range reader.batch.NumRecords {
		record := reader.next()
		each := sample{reader.batch.FirstTimestamp + record.TimestampDelta64, slices.Clone(record.Key), slices.Clone(record.Value), nil}
		for _, header := range record.Headers {
			each.headers = append(each.headers, kmsg.Header{Key: strings.Clone(header.Key), Value: slices.Clone(header.Value)})
		}
		builder.samples = append(builder.samples, each)
	}
	var err error
	builder.compressor, err = kgo.DefaultCompressor(codecs[codec])
	must(err)
	return builder
}

func (builder *batchBuilder) build() []byte {
	out := builder.batch.AppendTo(builder.out[:0])
	var maxTimestamp int64
	if builder.compressor == nil {
		out, maxTimestamp = appendRecords(out, builder.samples) // In place, as kgo's producer does.
	} else {
		builder.records, maxTimestamp = appendRecords(builder.records[:0], builder.samples)
		builder.compressed.Reset()
		packed, _ := builder.compressor.Compress(&builder.compressed, builder.records)
		out = append(out, packed...)
	}
	binary.BigEndian.PutUint64(out[maxTimestampStart:], uint64(maxTimestamp))
	binary.BigEndian.PutUint32(out[lengthEnd-4:], uint32(len(out)-lengthEnd))
	binary.BigEndian.PutUint32(out[crcStart-4:], crc32.Checksum(out[crcStart:], castagnoli))
	builder.out = out
	return out
}

// The kind is a codec, "none" or "uneven".
func batchWork(action, kind string) work {
	encoded := input("batch-" + kind)
	reader := newBatchReader()
	if action == "read" {
		return plain(func() uint64 { return reader.sum(encoded) })
	}

	reader.open(encoded)
	given := slices.Clone(reader.records)
	builder := newBatchBuilder(encoded, kind)
	answer := func(uint64) uint64 {
		out := builder.out
		reader.open(out)
		if !bytes.Equal(out[crcStart:headerSize], encoded[crcStart:headerSize]) || !bytes.Equal(reader.records, given) {
			panic("built another batch than it was given")
		}
		return reader.sum(out)
	}
	return work{func() uint64 { return uint64(len(builder.build())) }, answer}
}

// A null field's length is -1, which takes one byte as 0 does.
func fieldSize(length int) int { return kbin.VarintLen(int32(length)) + length }

// It also returns the greatest timestamp.
func appendRecords(out []byte, samples []sample) ([]byte, int64) {
	var record kmsg.Record
	first, greatest := samples[0].timestamp, samples[0].timestamp
	for i := range samples {
		each := &samples[i]
		greatest = max(greatest, each.timestamp)
		record.TimestampDelta64, record.OffsetDelta = each.timestamp-first, int32(i)
		record.Key, record.Value, record.Headers = each.key, each.value, each.headers
		length := 1 + kbin.VarlongLen(record.TimestampDelta64) + kbin.VarintLen(record.OffsetDelta) +
			fieldSize(len(each.key)) + fieldSize(len(each.value)) + kbin.VarintLen(int32(len(each.headers)))
		for j := range each.headers {
			length += fieldSize(len(each.headers[j].Key)) + fieldSize(len(each.headers[j].Value))
		}
		record.Length = int32(length)
		out = record.AppendTo(out)
	}
	return out, greatest
}
