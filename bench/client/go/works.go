package main

import (
	"context"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const interval = time.Millisecond

var background = context.Background()

func cpuSeconds() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

var spareRecords = sync.Pool{New: func() any { return new(kgo.Record) }}

func produce(p pass, samples []sample) []float64 {
	started := cpuSeconds()
	client := p.producer()
	defer client.Close()
	onResult := func(record *kgo.Record, err error) {
		check(err)
		spareRecords.Put(record)
	}
	for i := range p.count {
		next := samples[i%len(samples)]
		record := spareRecords.Get().(*kgo.Record)
		*record = kgo.Record{Key: next.key, Value: next.value}
		client.Produce(background, record, onResult)
	}
	check(client.Flush(background))
	return []float64{cpuSeconds() - started}
}

// A kgo.PoolRecords.
type slicePool struct{ spare sync.Pool }

func (pool *slicePool) GetRecords(count int) []kgo.Record {
	if kept, ok := pool.spare.Get().(*[]kgo.Record); ok {
		return *kept
	}
	return make([]kgo.Record, count)
}

func (pool *slicePool) PutRecords(records []kgo.Record) { pool.spare.Put(&records) }

var spareSlices slicePool

func weightOf(bytes []byte) int { return len(bytes) + int(bytes[len(bytes)-1]) }

func consume(p pass) []float64 {
	started := cpuSeconds()
	client := p.client(
		kgo.ConsumeTopics(p.topic),
		kgo.FetchMaxBytes(int32(p.number("fetch.max.bytes"))),
		kgo.FetchMaxPartitionBytes(int32(p.number("max.partition.fetch.bytes"))),
		kgo.WithPools(&spareSlices),
	)
	defer client.Close()
	checksum := 0
	for seen := 0; seen < p.count; {
		fetches := client.PollFetches(background)
		check(fetches.Err0())
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			check(fetched.Err)
			for _, record := range fetched.Records {
				checksum += weightOf(record.Key) + weightOf(record.Value)
				record.Recycle()
			}
			seen += len(fetched.Records)
		})
	}
	return []float64{cpuSeconds() - started, float64(checksum)}
}

func latency(p pass, samples []sample) []float64 {
	client := p.producer()
	defer client.Close()
	waits := make([]float64, p.count)
	due := time.Now()
	for i := range p.count {
		due = due.Add(interval)
		time.Sleep(time.Until(due))
		next := samples[i%len(samples)]
		record := &kgo.Record{Key: next.key, Value: next.value}
		sentAt := time.Now()
		client.Produce(background, record, func(_ *kgo.Record, err error) {
			waits[i] = time.Since(sentAt).Seconds()
			check(err)
		})
	}
	check(client.Flush(background))
	return waits
}
