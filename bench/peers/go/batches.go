package main

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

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

func ofBytes(field []byte) int64 { return int64(len(field)) + int64(field[len(field)-1]) }

func (reader *batchReader) sum(encoded []byte) uint64 {
	reader.open(encoded)
	var sum int64
	for range reader.batch.NumRecords {
		record := reader.next()
		sum += reader.batch.FirstOffset + int64(record.OffsetDelta) + reader.batch.FirstTimestamp + record.TimestampDelta64
		sum += ofBytes(record.Key) + ofBytes(record.Value)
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
}

func batchWork(action, codec string) work {
	encoded := input("batch-" + codec)
	reader := batchReader{decompressor: kgo.DefaultDecompressor(make(oneBuffer, 1<<20))}
	if action == "read" {
		return plain(func() uint64 { return reader.sum(encoded) })
	}

	reader.open(encoded)
	batch, given := reader.batch, slices.Clone(reader.records)
	batch.Records = nil
	samples := make([]sample, batch.NumRecords)
	for i := range samples {
		record := reader.next()
		samples[i] = sample{batch.FirstTimestamp + record.TimestampDelta64, slices.Clone(record.Key), slices.Clone(record.Value)}
	}
	compressor, err := kgo.DefaultCompressor(codecs[codec])
	must(err)

	var records, out []byte
	var compressed bytes.Buffer
	build := func() uint64 {
		out = batch.AppendTo(out[:0])
		var maxTimestamp int64
		if compressor == nil {
			out, maxTimestamp = appendRecords(out, samples) // In place, as kgo's producer does.
		} else {
			records, maxTimestamp = appendRecords(records[:0], samples)
			compressed.Reset()
			packed, _ := compressor.Compress(&compressed, records)
			out = append(out, packed...)
		}
		binary.BigEndian.PutUint64(out[maxTimestampStart:], uint64(maxTimestamp))
		binary.BigEndian.PutUint32(out[lengthEnd-4:], uint32(len(out)-lengthEnd))
		binary.BigEndian.PutUint32(out[crcStart-4:], crc32.Checksum(out[crcStart:], castagnoli))
		return uint64(len(out))
	}
	answer := func(uint64) uint64 {
		reader.open(out)
		if !bytes.Equal(out[crcStart:headerSize], encoded[crcStart:headerSize]) || !bytes.Equal(reader.records, given) {
			panic("built another batch than it was given")
		}
		return reader.sum(out)
	}
	return work{build, answer}
}

// It also returns the greatest timestamp.
func appendRecords(out []byte, samples []sample) ([]byte, int64) {
	var record kmsg.Record
	first, greatest := samples[0].timestamp, samples[0].timestamp
	for i := range samples {
		each := &samples[i]
		greatest = max(greatest, each.timestamp)
		record.TimestampDelta64, record.OffsetDelta = each.timestamp-first, int32(i)
		record.Key, record.Value = each.key, each.value
		key, value := len(each.key), len(each.value)
		record.Length = int32(2 + kbin.VarlongLen(record.TimestampDelta64) + kbin.VarintLen(record.OffsetDelta) +
			kbin.VarintLen(int32(key)) + key + kbin.VarintLen(int32(value)) + value)
		out = record.AppendTo(out)
	}
	return out, greatest
}
