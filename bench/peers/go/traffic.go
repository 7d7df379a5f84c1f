package main

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func fetchResponseWork() work {
	bytes := input("fetch-response")
	response := &kmsg.FetchResponse{Version: 15}
	reader := newBatchReader()
	return plain(func() (sum uint64) {
		must(response.UnsafeReadFrom(bytes))
		for i := range response.Topics {
			for j := range response.Topics[i].Partitions {
				each := &response.Topics[i].Partitions[j]
				sum += uint64(int64(each.Partition) + int64(each.ErrorCode) + each.HighWatermark)
				for rest := each.RecordBatches; len(rest) > 0; {
					size := lengthEnd + binary.BigEndian.Uint32(rest[lengthEnd-4:])
					sum += reader.sum(rest[:size])
					rest = rest[size:]
				}
			}
		}
		return sum
	})
}

func produceRequestWork() work {
	given := kbin.Reader{Src: input("produce-request")}
	given.Span(4 + 2) // The frame's size, and the key.
	request := &kmsg.ProduceRequest{Version: given.Int16()}
	correlationID := given.Int32()
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(given.String()))
	kmsg.SkipTags(&given)
	must(request.ReadFrom(given.Src))

	var partitions []*kmsg.ProduceRequestTopicPartition
	var batches []*batchBuilder
	for i := range request.Topics {
		for j := range request.Topics[i].Partitions {
			each := &request.Topics[i].Partitions[j]
			partitions = append(partitions, each)
			batches = append(batches, newBatchBuilder(each.Records, "none"))
			each.Records = nil
		}
	}
	var out []byte
	build := func() uint64 {
		for i, each := range partitions {
			each.Records = batches[i].build()
		}
		out = formatter.AppendRequest(out[:0], request, correlationID)
		return uint64(len(out))
	}
	return work{build, func(uint64) uint64 { return uint64(crc32.Checksum(out, castagnoli)) }}
}
