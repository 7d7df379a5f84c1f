package main

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// It returns when the broker leads every partition.
func createTopic(p pass) []float64 {
	client := p.client()
	defer client.Close()
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{
		{Topic: p.topic, NumPartitions: int32(p.partitions), ReplicationFactor: 1},
	}
	check(kerr.ErrorForCode(must(request.RequestWith(background, client)).Topics[0].ErrorCode))
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		_, err := sumOfEndOffsets(client, p)
		if !kerr.IsRetriable(err) || time.Now().After(deadline) {
			check(err)
			return nil
		}
	}
}

func sumOfEndOffsets(client *kgo.Client, p pass) (int64, error) {
	topic := kmsg.ListOffsetsRequestTopic{Topic: p.topic}
	for index := range int32(p.partitions) {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = index, -1
		topic.Partitions = append(topic.Partitions, partition)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{topic}
	response, err := request.RequestWith(background, client)
	if err != nil {
		return 0, err
	}
	var sum int64
	for _, answer := range response.Topics[0].Partitions {
		if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
			return 0, err
		}
		sum += answer.Offset
	}
	return sum, nil
}

func countRecords(p pass) []float64 {
	client := p.client()
	defer client.Close()
	return []float64{float64(must(sumOfEndOffsets(client, p)))}
}

func deleteTopic(p pass) []float64 {
	client := p.client()
	defer client.Close()
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &p.topic}}
	check(kerr.ErrorForCode(must(request.RequestWith(background, client)).Topics[0].ErrorCode))
	return nil
}
