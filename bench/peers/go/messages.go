package main

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type message interface {
	UnsafeReadFrom([]byte) error
	AppendTo([]byte) []byte
}

func messageWork(subject, action string, bytes []byte) work {
	switch subject {
	case "metadata":
		return codecWork(&kmsg.MetadataResponse{Version: 12}, sumMetadata, bytes, action)
	case "fetch":
		return codecWork(&kmsg.FetchRequest{Version: 15}, sumFetch, bytes, action)
	default:
		return codecWork(&kmsg.ProduceRequest{Version: 9}, sumProduce, bytes, action)
	}
}

func codecWork[M message](reused M, sum func(M) int64, bytes []byte, action string) work {
	decode := func() uint64 {
		must(reused.UnsafeReadFrom(bytes))
		return uint64(sum(reused))
	}
	if action == "decode" {
		return plain(decode)
	}
	decode()
	var out []byte
	return work{
		func() uint64 { out = reused.AppendTo(out[:0]); return uint64(len(out)) },
		func(uint64) uint64 { return uint64(crc32.Checksum(out, castagnoli)) },
	}
}

func ofText(text *string) int64 {
	if text == nil {
		return 0
	}
	return int64(len(*text))
}

func ofID(id *[16]byte) int64 {
	return int64(binary.BigEndian.Uint64(id[:8]) + binary.BigEndian.Uint64(id[8:]))
}

func ofNumbers(numbers []int32) (sum int64) {
	for _, number := range numbers {
		sum += int64(number)
	}
	return sum
}

func sumMetadata(response *kmsg.MetadataResponse) int64 {
	sum := int64(response.ThrottleMillis) + ofText(response.ClusterID) + int64(response.ControllerID)
	for i := range response.Brokers {
		broker := &response.Brokers[i]
		sum += int64(broker.NodeID) + int64(len(broker.Host)) + int64(broker.Port) + ofText(broker.Rack)
	}
	for i := range response.Topics {
		topic := &response.Topics[i]
		sum += int64(topic.ErrorCode) + ofText(topic.Topic) + ofID(&topic.TopicID) + int64(topic.AuthorizedOperations)
		if topic.IsInternal {
			sum++
		}
		for j := range topic.Partitions {
			each := &topic.Partitions[j]
			sum += int64(each.ErrorCode) + int64(each.Partition) + int64(each.Leader) + int64(each.LeaderEpoch)
			sum += ofNumbers(each.Replicas) + ofNumbers(each.ISR) + ofNumbers(each.OfflineReplicas)
		}
	}
	return sum
}

func sumFetch(request *kmsg.FetchRequest) int64 {
	sum := int64(request.MaxWaitMillis) + int64(request.MinBytes) + int64(request.MaxBytes) + int64(request.IsolationLevel)
	sum += int64(request.SessionID) + int64(request.SessionEpoch) + int64(len(request.Rack))
	for i := range request.Topics {
		topic := &request.Topics[i]
		sum += ofID(&topic.TopicID)
		for j := range topic.Partitions {
			each := &topic.Partitions[j]
			sum += int64(each.Partition) + int64(each.CurrentLeaderEpoch) + each.FetchOffset
			sum += int64(each.LastFetchedEpoch) + each.LogStartOffset + int64(each.PartitionMaxBytes)
		}
	}
	for i := range request.ForgottenTopics {
		sum += ofID(&request.ForgottenTopics[i].TopicID) + ofNumbers(request.ForgottenTopics[i].Partitions)
	}
	return sum
}

func sumProduce(request *kmsg.ProduceRequest) int64 {
	sum := ofText(request.TransactionID) + int64(request.Acks) + int64(request.TimeoutMillis)
	for i := range request.Topics {
		topic := &request.Topics[i]
		sum += int64(len(topic.Topic))
		for j := range topic.Partitions {
			sum += int64(topic.Partitions[j].Partition) + int64(len(topic.Partitions[j].Records))
		}
	}
	return sum
}
